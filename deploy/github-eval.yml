# Reviews a change to a policy against committed traffic. It needs no database, and no model unless the instructions
# change. Copy it to .github/workflows/, and set the repository variables CRABTRAP_REPOSITORY (owner/name) and
# CRABTRAP_REF (a tag or commit) to the crabtrap that you run.
name: Policy review
on:
  pull_request:
    paths: ["policy/**"]
permissions:
  contents: read
env:
  POLICY: policy/agent.yaml
  TRAFFIC: policy/traffic.jsonl
jobs:
  eval:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/checkout@v5
        with:
          repository: ${{ vars.CRABTRAP_REPOSITORY }}
          ref: ${{ vars.CRABTRAP_REF }}
          path: .crabtrap
          persist-credentials: false
      - uses: denoland/setup-deno@v2
        with:
          deno-version: v2.x
      - name: Take the policy from the base branch
        shell: bash
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: |
          git cat-file -e "$BASE^{commit}"
          # The whole tree, since a policy may use other files.
          rm -rf "$RUNNER_TEMP/base" && mkdir -p "$RUNNER_TEMP/base/$(dirname "$POLICY")"
          git archive "$BASE" | tar -x -C "$RUNNER_TEMP/base"
          # A new policy is compared with one that allows nothing.
          [ -f "$RUNNER_TEMP/base/$POLICY" ] || echo "mode: enforce" > "$RUNNER_TEMP/base/$POLICY"
      - name: Replay the traffic
        shell: bash
        env:
          CRABTRAP_LLM_KEY: ${{ secrets.CRABTRAP_LLM_KEY }}
        run: |
          deno run -A --config .crabtrap/deno.json .crabtrap/main.ts eval \
            --draft "$POLICY" --base "$RUNNER_TEMP/base/$POLICY" --from "$TRAFFIC" \
            --format markdown | tee -a "$GITHUB_STEP_SUMMARY"
