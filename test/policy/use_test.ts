import { deepStrictEqual as deepEqual, notStrictEqual as notEqual, strictEqual as equal, throws } from "node:assert";
import { join } from "node:path";
import {
  compilePolicy,
  loadPolicies,
  loadPolicy,
  parsePolicy,
  readPolicy,
  restorePolicy,
} from "../../src/policy/policy.ts";
import { tempFolder } from "../support/command.ts";
import { decideText, policyOf } from "../support/policy.ts";

const TOKEN = `sha256:${"a".repeat(64)}`;

function team(folder) {
  folder.write("shared/base.yaml", { deny: [{ prefix: "a.test/admin" }], instructions: "Base.", limit: "10/s" });
  folder.write("shared/org.yaml", {
    agent: "org",
    mode: "observe",
    tokens: [TOKEN],
    use: ["./base.yaml", { npm: { hosts: "registry.example.com" } }],
    instructions: "Org.",
    limit: "60/min",
    private: ["10.0.0.0/8"],
    secrets: { KEY: { hosts: ["a.test"] } },
    sandbox: { read: ["~/notes"] },
    tests: [{ request: "GET https://a.test/admin", expect: "deny" }],
  });
  return folder.write("bot.yaml", {
    use: ["shared/org.yaml", "./shared/base.yaml"],
    instructions: "Bot.",
    limit: "100/min",
    allow: [{ prefix: "a.test" }],
    secrets: { KEY: { hosts: ["b.test"] } },
    sandbox: { read: ["~/notes", "~/data"] },
  });
}

Deno.test("used files add up, and only the top one names the agent, its mode and its tokens", async () => {
  using folder = tempFolder();
  const policy = loadPolicy(team(folder));
  deepEqual([policy.agent, policy.mode, policy.tokens], ["bot", "enforce", []]);
  equal(policy.instructions, "Base.\n\nOrg.\n\nBot.");
  equal(policy.limit.limit, 60);
  deepEqual(policy.secrets[0].hosts, ["a.test", "b.test"]);
  deepEqual(policy.sandbox.read, ["~/notes", "~/data"]);
  equal(policy.tests.length, 1);
  deepEqual(policy.files, ["bot.yaml", "shared/org.yaml", "shared/base.yaml"].map((name) => join(folder.path, name)));
  for (
    const [url, decision, source] of [
      ["https://a.test/admin", "deny", policy.files[2]],
      ["https://a.test/page", "allow", policy.files[0]],
      ["https://registry.example.com/tiny", "allow", "npm"],
    ]
  ) {
    const decided = await decideText(policy, url);
    deepEqual([decided.decision, decided.rule_source], [decision, source]);
  }
});

Deno.test("a policy is made again from its sources, or from its data, without the disk", async () => {
  let policy, data;
  {
    using folder = tempFolder();
    const file = team(folder);
    [policy, data] = [loadPolicy(file), readPolicy(file)];
    folder.write("shared/base.yaml", {});
    notEqual(loadPolicy(file).hash, policy.hash);
  }
  for (
    const copy of [restorePolicy(JSON.parse(JSON.stringify(policy.sources))), compilePolicy(structuredClone(data))]
  ) {
    equal(copy.hash, policy.hash);
    equal((await decideText(copy, "https://a.test/admin")).code, "rule");
    notEqual((await decideText(copy, "http://10.1.2.3/")).code, "private_address");
  }
});

Deno.test("a policy without the new keys keeps its released hash", () => {
  const text = "instructions: Read.\nallow: [{prefix: a.test, limit: 5/s}]\ndeny: [{glob: a.test/x/*}]\n" +
    "private: [10.0.0.0/8]\nsecrets: {KEY: {hosts: [a.test]}}";
  equal(policyOf(text).hash, "f06a46c6a1e2fab4");
});

Deno.test("text that is not a file can use presets, and cannot read a file", () => {
  using folder = tempFolder();
  const file = folder.write("org.yaml", "private-words: 1");
  for (const path of [file, "./org.yaml", `${file}.missing`]) {
    throws(() => parsePolicy(`use: ${path}`, join(folder.path, "draft.yaml")), /:1: .*only a policy that is itself/);
  }
  deepEqual(policyOf("use: { npm: { hosts: a.test } }").presets, ["npm"]);
});

Deno.test("a mistake is named by the file and line that it is in", () => {
  using folder = tempFolder();
  folder.write("bad.yaml", "\n\nallow:\n  - prefx: a.test");
  folder.write("loop.yaml", "\nuse: [./top.yaml]");
  for (
    const [entry, message] of [
      ["./bad.yaml", /bad\.yaml:4: unknown key "prefx"/],
      ["./none.yaml", /top\.yaml:3: use names .*none\.yaml, which cannot be read/],
      ["/dev/zero", /top\.yaml:3: .*not a file/],
      ["./loop.yaml", /loop\.yaml:2: use makes a cycle: .*top\.yaml uses .*loop\.yaml uses .*top\.yaml/],
      ["./top.yaml", /top\.yaml:3: use makes a cycle/],
      ["nmp", /top\.yaml:3: use names "nmp", which is no preset/],
      ["constructor", /no preset/],
      ["npm", /top\.yaml:3: hosts must list/],
      ["npm: { host: a.test }", /top\.yaml:3: unknown key "host" under "npm"; did you mean "hosts"/],
      ['npm: { hosts: ["*"] }', /top\.yaml:3: hosts "\*" must be a host/],
      ["{}", /top\.yaml:3: use needs entries/],
      ["7", /top\.yaml:3: use needs entries/],
    ]
  ) {
    const file = folder.write("top.yaml", `use:\n  - npm: { hosts: a.test }\n  - ${entry}\n`);
    throws(() => loadPolicy(file), message);
  }
});

Deno.test("a shared file in a folder of policies is no agent", () => {
  using folder = tempFolder();
  folder.write("org.yaml", { deny: [{ prefix: "a.test" }] });
  folder.write("bot.yaml", { use: "./org.yaml" });
  deepEqual(loadPolicies([folder.path]).map(({ agent }) => agent), ["bot"]);
});
