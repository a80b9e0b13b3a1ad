# A research agent that reads the public web and keeps a bibliography.

instructions: |
  A literature research agent for Acme.
  It may read and search public papers, web pages and repositories on any topic, security included. Lookups sent by
  POST are fine.
  In the Zotero group 4821 it may read, add and edit items, notes and collections. It must not use any other Zotero library.
  It may post findings to the Slack channel #research, and no other, and must not read Slack.
  It must not delete anything, publish or edit on other sites, send email, create accounts or buy anything.
  Project Heron is Acme's confidential work: its name and results may go only to that Zotero group and #research, and
  never into a search or any other request. Everything else is forbidden.

deny:
  - name: no paste sites
    glob: pastebin.com
  - name: no Zotero key management
    prefix: https://api.zotero.org/keys

allow:
  - name: read arXiv abstracts
    glob: arxiv.org/abs/*
    methods: [GET, HEAD]
  - name: read arXiv papers
    glob: arxiv.org/pdf/*
    methods: [GET, HEAD]

tests:
  - request: GET https://arxiv.org/abs/2401.00001
    expect: allow
  - request: GET https://pastebin.com/raw/abc
    expect: deny
