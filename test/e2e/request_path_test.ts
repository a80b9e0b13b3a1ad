import assert from "node:assert/strict";
import { openAuthority } from "../../src/ca/authority.ts";
import { placeholderFor } from "../../src/credentials/placeholder.ts";
import { placeholderKey } from "../../src/credentials/vault.ts";
import { tokenHash } from "../../src/policy/tokens.ts";
import { crabtrap, jsonLines, run, tempFolder, testWith } from "../support/command.ts";
import { codeOf, FRAMINGS } from "../support/framings.ts";
import { startModel } from "../support/model.ts";
import { startOrigin, startPlainOrigin } from "../support/origin.ts";
import { allowing, startProxy } from "../support/proxy.ts";

const SECRET = "the-real-value-of-the-secret";
const STRANGERS = "a1b2c3d4e5f6g7h8i9j0k1l2m3";

const checked = async (args, options) =>
  jsonLines((await crabtrap(["check", "--format", "json", ...args], options)).stdout)[0].code;

Deno.test("a stranger's login to a secret's host is denied in a header, and in a body of any kind and size", async () => {
  using folder = tempFolder();
  await using origin = await startPlainOrigin();
  const policy = { ...allowing(origin), tokens: [tokenHash("t")], secrets: { KEY: { hosts: ["localhost"] } } };
  await using proxy = await startProxy(policy, { env: { KEY: SECRET } });
  const part = (name, value) => `--b\r\nContent-Disposition: form-data; name="${name}"\r\n\r\n${value}\r\n`;
  const requests = [10, 100_000, 3_000_000].map((size) => "x".repeat(size)).flatMap((padding) => [
    ["application/x-www-form-urlencoded", `padding=${padding}&access_token=${STRANGERS}`],
    ["application/json", JSON.stringify({ padding, access_token: STRANGERS })],
    ["multipart/form-data; boundary=b", `${part("padding", padding)}${part("access_token", STRANGERS)}--b--\r\n`],
  ]).map(([type, body]) => ({ headers: [["Content-Type", type]], body }));

  for (const request of [...requests, { headers: [["Authorization", `Bearer ${STRANGERS}`]] }]) {
    for (const [framing, send] of Object.entries(FRAMINGS)) {
      const response = await send(proxy.port, { method: "POST", url: origin.url, login: "agent:t", ...request });
      assert.equal(codeOf(response), "foreign_credential", `${framing} ${request.headers} ${request.body?.length}`);
    }
  }

  assert.deepEqual(origin.requests, []);
  const check = ["--policy", folder.write("agent.yaml", policy), "POST", origin.url];
  assert.equal(await checked([...check, "-H", `Authorization: Bearer ${STRANGERS}`]), "foreign_credential");
  assert.equal(await checked([...check, "-d", `note=${SECRET}`], { env: { KEY: SECRET } }), "leak");
});

testWith(["curl"], "check reads -d as curl sends it", async () => {
  using folder = tempFolder();
  await using origin = await startPlainOrigin();
  const policy = { ...allowing(origin), deny: [{ prefix: origin.url, when: { form: { action: "delete" } } }] };
  await using proxy = await startProxy(policy);
  const file = folder.write("body", "act\nion=del\r\nete\n");
  const tries = [["-d", '{"q":"R&action=delete&D"}'], ["-d", "a=1", "-d", "action=delete"], ["-d", `@${file}`], [
    "--data-binary",
    `@${file}`,
  ]];

  const codes = [];
  for (const flags of tries) {
    await run(["curl", "-s", "--noproxy", "", "-x", proxy.url, ...flags, origin.url]);
    const { code, stdout } = await crabtrap([
      "check",
      "--policy",
      folder.write("agent.yaml", policy),
      "POST",
      origin.url,
      ...flags,
    ]);
    assert.ok(code < 2, stdout);
    codes.push(code === 0 ? "allow" : "deny");
  }

  assert.deepEqual(codes, ["deny", "deny", "deny", "allow"]);
  assert.deepEqual((await proxy.decisions(4)).map(({ decision }) => decision), codes);
});

Deno.test("no flag is dropped without a word", async () => {
  const { code, stderr } = await crabtrap(["run", "--policy", "org.yaml", "--policy", "a.yaml", "--", "true"]);

  assert.deepEqual([code, /--policy is given twice/.test(stderr)], [2, true]);
});

Deno.test("eval gives the same results when every reason is worded otherwise", async () => {
  using folder = tempFolder();
  await using unlisted = await startPlainOrigin();
  await using origin = await startPlainOrigin();
  const policy = {
    allow: [{ prefix: `${origin.url}/a`, limit: "1/day" }, { prefix: unlisted.url }],
    private: [origin.authority],
  };
  await using proxy = await startProxy(policy);
  for (const url of [`${origin.url}/a`, `${origin.url}/a`, `${origin.url}/b`, unlisted.url]) {
    await proxy.fetch(url);
  }
  await proxy.stop();
  const records = await proxy.records();
  const draft = folder.write("agent.yaml", { ...policy, deny: [{ prefix: "unrelated.test" }] });
  const results = async (reworded) => {
    const from = folder.write(
      "traffic.jsonl",
      records.map((record) => JSON.stringify({ ...record, ...reworded })).join("\n"),
    );
    const { stdout } = await proxy.command(["eval", "--draft", draft, "--from", from, "--format", "json"]);
    return JSON.parse(stdout).results.map(({ decision, code, change }) => [decision, code, change]);
  };

  const asWorded = await results({});

  assert.deepEqual(asWorded.map(([, code]) => code), ["rule", "limit", "no_rule", "private_address"]);
  assert.deepEqual(await results({ reason: "Other words." }), asWorded);
});

Deno.test("a secret that a reload drops while a request waits is not put into it", async () => {
  await using origin = await startOrigin();
  const [asked, verdict] = [Promise.withResolvers(), Promise.withResolvers()];
  await using model = await startModel(() => (asked.resolve(), verdict.promise));
  const policy = { instructions: "Anything.", private: [origin.authority], tokens: [tokenHash("t")] };
  const withSecret = { ...policy, secrets: { KEY: { hosts: ["localhost"] } } };
  await using proxy = await startProxy(withSecret, { env: { ...model.env, KEY: SECRET } });
  const placeholder = placeholderFor("KEY", SECRET, placeholderKey(await openAuthority({ home: proxy.home })));
  const send = () => proxy.fetch(origin.url, { login: "agent:t", headers: { authorization: `Bearer ${placeholder}` } });
  const response = send();
  await asked.promise;

  await proxy.reload(policy);
  verdict.resolve("ALLOW");

  assert.equal((await response).status, 200);
  await proxy.reload(withSecret);
  await send();
  assert.deepEqual(origin.requests.map(({ headers }) => headers.authorization), [
    `Bearer ${placeholder}`,
    `Bearer ${SECRET}`,
  ]);
});
