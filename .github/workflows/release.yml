# A tag such as v0.1.0 builds the binaries. They are published only if each passes the end-to-end tests.
name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  build:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, name: linux-x64 }
          - { runner: ubuntu-24.04-arm, name: linux-arm64 }
          - { runner: macos-15, name: macos-arm64 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: denoland/setup-deno@v2
        with:
          deno-version: v2.9.6
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - name: Let the isolation tests run
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq bubblewrap
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: deno task compile
      - name: Check that the tag names this version
        run: test "v$(dist/crabtrap --version)" = "$GITHUB_REF_NAME"
      - name: Test the binary
        # Without CI, a test that needs a program which the runner lacks is skipped.
        run: env -u CI CRABTRAP_TEST_COMMAND="$PWD/dist/crabtrap" deno test -A --no-check --parallel test/e2e
      - run: tar -czf "crabtrap-${{ matrix.name }}.tar.gz" LICENSE -C dist crabtrap
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: crabtrap-*.tar.gz
  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: sha256sum crabtrap-*.tar.gz > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes crabtrap-*.tar.gz SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
