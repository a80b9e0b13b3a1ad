import assert from "node:assert/strict";
import { loadPolicies, loadPolicy } from "../../src/policy/policy.ts";
import { tempFolder } from "../support/command.ts";
import { decideText, policyOf, ruling } from "../support/policy.ts";

const MISTAKES = {
  "allow:\n  - glob: api.*.com/**": /:2: glob "api\.\*\.com\/\*\*" has a \* in its host/,
  "\nallow:\n  - glob: a.test*": /:3: glob .* has a \* in its host/,
  "deny:\n  - prefix: a.test/x/../y": /:2: .* can never match/,
  "deny:\n  - prefix: a.test/*": /:2: .* must be a glob/,
  "deny:\n  - prefix: a.test/x?y": /:2: .* use exact/,
  "deny:\n  - glob: a.test/{owner}": /:2: .* \{id\}/,
  "deny:\n  - glob: ftp://a.test/": /:2: .* must begin with https/,
  "allow:\n  - glob: *.a.test/**": /:2: a value that begins with \* needs quotes: "\*\.a\.test\/\*\*"/,
  "allow:\n\t- prefix: a.test": /:2: .*tab/,
  "mode: observe\nalow:\n  - prefix: a.test": /:2: unknown key "alow"; did you mean "allow"\?/,
  "allow:\n  - prefix: a.test\n    method: GET": /:3: unknown key "method" under "allow"; did you mean "methods"\?/,
  "deny:\n  - prefix: a.test\n    methods: [DELET]": /:3: methods has "DELET", which is no HTTP method/,
  "deny:\n  - prefix: a.test\n    methods: []": /:3: methods is an empty list/,
  "allow:\n  - https://a.test": /:2: allow needs rules such as/,
  "allow:\n  - methods: GET": /:2: .*exactly one of exact, prefix and glob/,
  "deny: []\ndeny: []": /:2: this key is given twice/,
  "mode: watch": /:1: mode must be one of enforce, observe/,
  "private: [10.0.0.0/40]": /:1: private "10\.0\.0\.0\/40" must be/,
  "tokens: [crab_secret]": /:1: tokens must hold hashes(?!.*crab_secret)/,
  "tests:\n  - request: GET https://a.test/": /:2: expect /,
  "- a": /:1: the policy must be a mapping/,
};

Deno.test("a mistake in a policy is refused with its file, its line and the mend", () => {
  for (const [text, message] of Object.entries(MISTAKES)) {
    assert.throws(() => policyOf(text), { message: new RegExp(`^agent\\.yaml${message.source}`) }, text);
  }
});

Deno.test("a policy is read as its writer meant it", async () => {
  assert.equal(await ruling("allow:\n  - prefix: a.test\n    methods: get", "GET https://a.test/"), "allow");
  assert.equal(await ruling("allow:\n  - prefix: a.test\n    methods: get, post", "PUT https://a.test/"), "fallback");
  assert.equal(await ruling("deny:\n  - prefix: a.test\n    methods:\nallow:", "PUT https://a.test/"), "deny");
  assert.equal(await ruling("# old Mac\rmode: Observe\rdeny:\r  - prefix:\u00a0a.test", "https://a.test/"), "deny");
  assert.equal(await ruling("# nothing yet", "https://a.test/"), "fallback");

  using folder = tempFolder();
  const policy = loadPolicy(folder.write("bot.yml", "\ufeffallow:\r\n  - prefix: a.test\r\n"));
  assert.equal(policy.agent, "bot");
  assert.equal((await decideText(policy, "https://a.test/")).decision, "allow");
  assert.equal(policy.hash, policyOf("# the same\nallow: [{ prefix: a.test }]").hash);
});

Deno.test("a folder with no policy, or with two for one agent, is refused", () => {
  using folder = tempFolder();
  assert.throws(() => loadPolicies([folder.path]), /holds no \.yaml file/);
  folder.write("a.yaml", "agent: bot");
  folder.write("bot.yaml", "");
  assert.throws(() => loadPolicies([folder.path]), /both for the agent "bot"/);
});
