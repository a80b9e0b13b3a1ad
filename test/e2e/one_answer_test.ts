import * as fc from "fast-check";
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { gzipSync } from "node:zlib";
import { tokenHash } from "../../src/policy/tokens.ts";
import { jsonLines, tempFolder } from "../support/command.ts";
import { CREDENTIALS } from "../support/credentials.ts";
import { codeOf, FRAMINGS } from "../support/framings.ts";
import { startModel } from "../support/model.ts";
import { startPlainOrigin } from "../support/origin.ts";
import { startProxy } from "../support/proxy.ts";

const SEED = Number(Deno.env.get("CRABTRAP_TEST_SEED") ?? 1);
const [POLICIES, REQUESTS_EACH] = [8, 16];
const SECRET = "the-real-value-of-the-secret";
const STRANGERS = "a1b2c3d4e5f6g7h8i9j0k1l2m3";
const [FORM, JSON_TYPE] = ["application/x-www-form-urlencoded", "application/json"];

const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });

function policies(origin) {
  const rule = (more = {}) =>
    fc.record({
      prefix: fc.constantFrom(`${origin.url}/a`, `${origin.url}/b`, origin.url),
      when: fc.oneof(
        { weight: 3, arbitrary: fc.constant(undefined) },
        fc.constantFrom({ json: { action: "delete" } }, { form: { action: "delete" } }, { query: { action: "read" } }),
      ),
      ...more,
    });
  return fc.record({
    mode: fc.constantFrom("enforce", "enforce", "observe"),
    instructions: maybe(fc.constant("Reading is fine.")),
    deny: fc.array(rule({ prefix: fc.constant(`${origin.url}/b`) }), { maxLength: 1 }),
    allow: fc.array(rule({ leaks: maybe(fc.constantFrom("mask", "allow")) }), { minLength: 1, maxLength: 3 }),
    secrets: fc.constantFrom("localhost", "localhost", "elsewhere.test").map((host) => ({ KEY: { hosts: [host] } })),
  });
}

const ENCODERS = {
  [FORM]: (fields) => new URLSearchParams(fields).toString(),
  [JSON_TYPE]: (fields) => JSON.stringify(Object.fromEntries(fields)),
  "multipart/form-data; boundary=b": (fields) =>
    `${
      fields.map(([name, value]) => `--b\r\nContent-Disposition: form-data; name="${name}"\r\n\r\n${value}\r\n`).join(
        "",
      )
    }--b--\r\n`,
  "text/plain": (fields) => fields.map((field) => field.join(" is ")).join("\n"),
};

function requests(origin) {
  const field = fc.constantFrom(
    ["action", "read"],
    ["action", "delete"],
    ["access_token", STRANGERS],
    ["access_token", CREDENTIALS[0].value],
    ["note", CREDENTIALS[0].value],
    ["note", SECRET],
    ["padding", "plain words ".repeat(3000)],
    ["padding", "plain words"],
  );
  return fc.record({
    path: fc.constantFrom("/a", "/a?action=read", "/a/1", "/b", "/c"),
    type: fc.constantFrom(...Object.keys(ENCODERS)),
    fields: fc.array(field, { minLength: 1, maxLength: 3 }),
    gzip: fc.constantFrom(false, false, true),
    authorization: fc.constantFrom([], [], [], [], [], [["Authorization", `Bearer ${STRANGERS}`]]),
  }).map(({ path, type, fields, gzip, authorization }) => ({
    method: "POST",
    url: origin.url + path,
    headers: [["Content-Type", type], ...gzip ? [["Content-Encoding", "gzip"]] : [], ...authorization],
    body: (gzip ? gzipSync : Buffer.from)(ENCODERS[type](fields)),
  }));
}

Deno.test("check, live traffic in every framing, and eval give one decision and code", async () => {
  using folder = tempFolder();
  await using origin = await startPlainOrigin();
  await using model = await startModel(({ url }) => url.includes("/c") ? "DENY" : "ALLOW");
  const agents = (await fc.sample(policies(origin), { seed: SEED, numRuns: POLICIES })).map((policy, index) => ({
    ...policy,
    agent: `agent${index}`,
    tokens: [tokenHash("t")],
    private: [origin.authority],
    judge_denials: "9999/hour",
  }));
  const others = Object.fromEntries(agents.slice(1).map((policy) => [policy.agent, policy]));
  await using proxy = await startProxy(agents[0], { others, env: { ...model.env, KEY: SECRET } });
  const samples = await Promise.all(
    agents.map((_, index) => fc.sample(requests(origin), { seed: SEED + index, numRuns: REQUESTS_EACH })),
  );
  const framings = Object.entries(FRAMINGS);
  const told = [];
  for (const [index, { agent }] of agents.entries()) {
    for (const request of samples[index]) {
      for (const [, send] of framings) told.push(codeOf(await send(proxy.port, { ...request, login: `${agent}:t` })));
    }
  }
  await proxy.stop();
  const records = await proxy.records();
  const traffic = folder.write("traffic.jsonl", records.map((record) => JSON.stringify(record)).join("\n"));
  const pair = ({ decision, code }) => `${decision} ${code}`;
  assert.deepEqual(records.map(({ decision, code }) => decision === "allow" ? 200 : code), told);

  const seen = new Set();
  let replayed = 0;
  for (const [index, policy] of agents.entries()) {
    // Under the very policy of a record, eval would only repeat what the record says.
    const file = folder.write("draft.yaml", { ...policy, deny: [...policy.deny, { prefix: "unrelated.test" }] });
    const evaluated = await proxy.command(["eval", "--draft", file, "--from", traffic, "--format", "json"]);
    const { results } = JSON.parse(evaluated.stdout);
    const live = records.filter(({ agent }) => agent === policy.agent);
    for (const [at, { method, url, headers, body }] of samples[index].entries()) {
      const flags = [...headers.flatMap((header) => ["-H", header.join(": ")]), "--data-binary", "@-"];
      const check = ["check", "--policy", file, "--format", "json", method, url, ...flags];
      const [checked] = jsonLines((await proxy.command(check, { stdin: body })).stdout);
      seen.add(pair(checked));
      for (const [offset, [framing]] of framings.entries()) {
        const [record, result] = [live, results].map((list) => list[at * framings.length + offset]);
        const about = JSON.stringify({ framing, policy, url, headers, body: record.body?.slice(0, 200) });
        assert.equal(pair(record), pair(checked), about);
        // Where the record lacks what the decision needs, eval says so in place of an answer.
        if (result.decision === null) continue;
        assert.equal(pair(result), pair(checked), about);
        replayed++;
      }
    }
  }
  assert.ok(replayed > records.length * 0.7, `${replayed} of ${records.length}`);
  for (const kind of ["allow rule", "deny rule", "deny leak", "deny foreign_credential"]) {
    assert.ok(seen.has(kind), kind);
  }
});
