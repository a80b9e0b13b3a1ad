import { deepStrictEqual as deepEqual, match, ok, strictEqual as equal } from "node:assert";
import { runTest } from "../../src/decide/tests.ts";
import { PRESETS, presetText } from "../../src/presets/presets.ts";
import { crabtrap, jsonLines } from "../support/command.ts";
import { decideText, policyOf } from "../support/policy.ts";

for (const [name, { takes, example = {} }] of Object.entries(PRESETS)) {
  Deno.test(`the preset ${name} passes its own tests, as it is printed and as it is used`, async () => {
    const printed = policyOf(presetText(name, takes.parse(example)));
    deepEqual(new Set(printed.tests.map(({ expect }) => expect)), new Set(["allow", "deny"]));
    for (const policy of [printed, policyOf({ use: { [name]: example } })]) {
      for (const test of printed.tests) {
        const { result, decision } = await runTest(test, policy);
        equal(result, "passed", `${test.method} ${test.url} ${test.body}: ${decision.reason}`);
      }
    }
  });
}

Deno.test("a preset's denies are all quiet, so a user's rule can add whatever else it leaves out", async () => {
  for (const [name, { example = {} }] of Object.entries(PRESETS)) {
    const { rules } = policyOf({ use: { [name]: example } });
    ok(rules.all.every(({ action, quiet }) => action === "allow" || quiet), name);
  }
  const url = "https://api.anthropic.com/v1/messages";
  const policy = policyOf({ use: "claude-code", allow: { glob: url, when: { hosted: "web_search" } } });
  for (const [type, decision] of [["web_search_20250305", "allow"], ["web_fetch_20250910", "deny"]]) {
    equal(
      (await decideText(policy, `POST ${url}`, { body: JSON.stringify({ tools: [{ type }] }) })).decision,
      decision,
    );
  }
});

Deno.test("a gateway gets the provider's rules and its key", async () => {
  const policy = policyOf({ use: ["claude-code", { anthropic: { url: "https://llm.example.com:8443/claude/" } }] });
  const { code } = await decideText(policy, "POST https://llm.example.com:8443/claude/v1/messages", { body: "{}" });
  equal(code, "rule");
  deepEqual(policy.sandbox.keys.ANTHROPIC_API_KEY.toSorted(), ["api.anthropic.com", "llm.example.com"]);
});

Deno.test("crabtrap presets lists them, and prints one as a policy", async () => {
  const [list, one, none] = await Promise.all(
    [["--format", "json"], ["npm"], ["nmp"]].map((args) => crabtrap(["presets", ...args])),
  );
  deepEqual(jsonLines(list.stdout).map(({ name }) => name), Object.keys(PRESETS));
  equal((await decideText(policyOf(one.stdout), "https://registry.example.com/tiny")).decision, "allow");
  equal(none.code, 2);
  match(none.stderr, /no preset "nmp".*npm/);
});
