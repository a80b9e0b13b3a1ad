# Reads repositories on GitHub; with write, also pushes to branches, and opens and comments on issues and pull requests.
allow:
  - name: fetch $read.full
    glob: $at.web/$read.full$suffix/info/refs
    methods: [GET]
    when: { query: { service: git-upload-pack } }
  - name: fetch $read.full
    glob: $at.web/$read.full$suffix/git-upload-pack
    methods: [POST]
  - name: download LFS files of $read.full
    glob: $at.web/$read.full.git/info/lfs/objects/batch
    methods: [POST]
    when: { json: { operation: download } }
  - name: download LFS files of $read.full
    glob: $at.web/$read.full.git/info/lfs/objects/*
    methods: [GET, HEAD]
  - name: download from $read.full
    glob: $at.web/$read.full/$downloads/**
    methods: [GET, HEAD]
  - name: download from $read.full
    glob: $at.codeload/$read.full/**
    methods: [GET, HEAD]
  - name: download from $read.full
    glob: $at.raw/$read.full/**
    methods: [GET, HEAD]
  # Only a URL that GitHub has signed works here, and its signature may look like a key.
  - name: follow a download from GitHub
    glob: https://$stores.githubusercontent.com/**
    methods: [GET, HEAD]
    leaks: allow
  - name: read $read.full
    glob: $at.api/repos/$read.full/**
    methods: [GET, HEAD]
  - name: check the login to GitHub
    exact: $at.api/$login
    methods: [GET]
  - name: query $read.full
    exact: $at.graphql
    methods: [POST]
    when:
      graphql:
        operation: query
        fields: [repository, viewer, rateLimit, __type]
        arguments: { repository.owner: $read.owner, repository.name: $read.name }
        through: [$through]
  # The proxy sets this header, from the node ids that GitHub has given for a repository.
  - name: query a part of $read.full
    exact: $at.graphql
    methods: [POST]
    when:
      headers: { Crabtrap-Repository: $read.full }
      graphql: { operation: query, fields: [node], through: [$through] }

  - name: push to $pushed.full
    glob: $at.web/$pushed.full$suffix/info/refs
    methods: [GET]
    when: { query: { service: git-receive-pack } }
  - name: push to $pushed.full
    glob: $at.web/$pushed.full$suffix/git-receive-pack
    methods: [POST]
    when: { git: { refs: [refs/heads/$branches] } }
  # git-lfs asks this before every push.
  - name: push to $pushed.full
    glob: $at.web/$pushed.full.git/info/lfs/locks/verify
    methods: [POST]
  - name: commit a file to $pushed.full
    glob: $at.api/repos/$pushed.full/contents/*/**
    methods: [PUT, DELETE]
    when: { json: { branch: [$branches] } }
  - name: make a commit in $pushed.full
    glob: $at.api/repos/$pushed.full/git/$objects
    methods: [POST]
  - name: create a branch of $pushed.full
    glob: $at.api/repos/$pushed.full/git/refs
    methods: [POST]
    when: { json: { ref: [refs/heads/$branches] } }
  - name: advance a branch of $pushed.full
    glob: $at.api/repos/$pushed.full/git/refs/$paths
    methods: [PATCH]
    when: { json: { force: [false, null] } }
  - name: commit to a branch of $pushed.full
    exact: $at.graphql
    methods: [POST]
    when:
      graphql:
        operation: mutation
        arguments:
          createCommitOnBranch.input.branch.repositoryNameWithOwner: $pushed.full
          createCommitOnBranch.input.branch.branchName: [$branches]
          createCommitOnBranch.input.branch.id: null
        through: [$through]

  - name: open or comment in $write.full
    glob: $at.api/repos/$write.full/$posts
    methods: [POST]
  # With `issue`, it would turn someone's issue into a pull request.
  - name: open or comment in $write.full
    glob: $at.api/repos/$write.full/pulls
    methods: [POST]
    when: { json: { issue: null } }
  - name: open or comment in $write.full
    glob: $at.api/repos/$write.full/pulls/{id}/reviews
    methods: [POST]
    when: { json: { event: COMMENT } }
  - name: open or comment in $write.full
    exact: $at.graphql
    methods: [POST]
    when:
      headers: { Crabtrap-Repository: $write.full }
      graphql: { operation: mutation, fields: [createIssue, createPullRequest, addComment], through: [$through] }
  - name: open or comment in $write.full
    exact: $at.graphql
    methods: [POST]
    when:
      headers: { Crabtrap-Repository: $write.full }
      graphql: { operation: mutation, arguments: { addPullRequestReview.input.event: COMMENT }, through: [$through] }

tests:
  - { request: "GET $at.web/$read.sample.git/info/refs?service=git-upload-pack", expect: allow }
  - { request: GET $at.api/repos/$read.sample/pulls/1, expect: allow }
  - { request: POST $at.api/repos/$write.sample/issues/1/comments, body: { body: Done. }, expect: allow }
  - { request: POST $at.api/repos/$write.sample/pulls/1/reviews, body: { event: APPROVE }, expect: deny }
  - { request: PUT $at.api/repos/$write.sample/pulls/1/merge, expect: deny }
  - { request: POST $at.api/repos/$write.sample/git/refs, body: { ref: refs/tags/v1 }, expect: deny }
  - { request: PUT $at.api/repos/$write.sample/contents/README.md, body: { message: Edit }, expect: deny }
  - { request: POST $at.api/gists, expect: deny }
