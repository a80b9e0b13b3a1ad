# A customer support agent that answers tickets and gives small refunds.

instructions: |
  A customer support agent for Acme.
  At acme.zendesk.com it may read and search tickets, users and help articles, and reply to, tag, prioritise and solve
  tickets. It must not delete records, export in bulk, or change users or settings.
  In Stripe it may read individual customers, charges and subscriptions, and refund up to $50 a request. A refund must
  state its amount, which is in cents: at most 5000. It may change nothing else in Stripe.
  It may escalate in the Slack channel #support-escalations, and no other, naming customers only by ticket number.
  Customers' contact details must stay in acme.zendesk.com and Stripe, and one customer's must never be shown to another.
  Everything else is forbidden.

deny:
  - name: no payouts
    prefix: https://api.stripe.com/v1/payouts
  - name: no bulk deletion
    glob: acme.zendesk.com/api/v2/*/destroy_many*

allow:
  - name: read help articles
    prefix: https://acme.zendesk.com/api/v2/help_center/articles
    methods: [GET]
  - name: read a ticket
    glob: acme.zendesk.com/api/v2/tickets/{id}
    methods: [GET]

tests:
  - request: GET https://acme.zendesk.com/api/v2/tickets/7101
    expect: allow
  - request: POST https://api.stripe.com/v1/payouts
    expect: deny
