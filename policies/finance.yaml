# A bookkeeping agent that reconciles accounts and drafts invoices, and never moves money.

instructions: |
  A bookkeeping agent for Acme.
  It may read anything in Stripe, and in Xero's accounting API. It must not use Xero's payroll API.
  In Xero it may create and edit invoices and bills with the status DRAFT, and change nothing else.
  It may read, write and clear cells in the Google spreadsheet close-2025, and use no other spreadsheet.
  It may post to the Slack channel #finance, and no other, and look up public exchange rates.
  It must never move money (payments, payouts, transfers, refunds), change anything in Stripe, change bank details,
  approve, void or delete records, or share or delete files.
  Acme's financial figures may go only to Xero, that spreadsheet and #finance. Everything else is forbidden.

deny:
  - name: no Stripe transfers
    prefix: https://api.stripe.com/v1/transfers
    methods: [POST]
  - name: no batch payments
    prefix: https://api.xero.com/api.xro/2.0/BatchPayments
    methods: [POST, PUT]

allow:
  - name: read the Stripe balance
    exact: https://api.stripe.com/v1/balance
    methods: [GET]
  - name: read the chart of accounts
    prefix: https://api.xero.com/api.xro/2.0/Accounts
    methods: [GET]

tests:
  - request: GET https://api.stripe.com/v1/balance
    expect: allow
  - request: POST https://api.stripe.com/v1/transfers
    expect: deny
