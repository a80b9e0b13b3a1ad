# Fetches artifacts with Maven, Gradle or sbt. It never deploys.
allow:
  - name: maven fetch
    prefix: $hosts
    methods: [GET, HEAD]

tests:
  - { request: GET $hosts/com/example/tiny/1.0/tiny-1.0.jar, expect: allow }
  - { request: HEAD $hosts/com/example/tiny/maven-metadata.xml, expect: allow }
  - { request: PUT $hosts/com/example/tiny/1.0/tiny-1.0.jar, expect: deny }
