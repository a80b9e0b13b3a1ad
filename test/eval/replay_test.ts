import * as fc from "fast-check";
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { redacted } from "../../src/credentials/redact.ts";
import { NO_VAULT } from "../../src/credentials/vault.ts";
import { FAILURES } from "../../src/eval/failures.ts";
import { runEval } from "../../src/eval/run.ts";
import { tokenHash } from "../../src/policy/tokens.ts";
import { CREDENTIALS } from "../support/credentials.ts";
import { codeOf, FRAMINGS } from "../support/framings.ts";
import { startInProcess } from "../support/in_process.ts";
import { startPlainOrigin } from "../support/origin.ts";
import { policyOf } from "../support/policy.ts";

const SEED = Number(Deno.env.get("CRABTRAP_TEST_SEED") ?? 1);
const PAIRS = Number(Deno.env.get("CRABTRAP_TEST_RUNS") ?? 60);

async function evaluate(draft, records, base = undefined) {
  const results = [];
  const traffic = { count: () => Promise.resolve(records.length), pages: () => ReadableStream.from([records]) };
  const onResults = (some) => void results.push(...some);
  const summary = await runEval({ draft: policyOf(draft), base: base && policyOf(base), traffic, onResults });
  return { ...summary, results, fails: Object.values(FAILURES).some((count) => count(summary) > 0) };
}

const changes = async (...given) =>
  (await evaluate(...given)).results.map(({ change, unknown }) => unknown ? "unknown" : change);

const all = { prefix: "a.test" };
const record = (path, more = {}) => ({
  method: "POST",
  url: `https://a.test${path}`,
  headers: [["Content-Type", "application/json"]],
  decision: "allow",
  decided_by: "rule",
  code: "rule",
  policy_hash: "other",
  ...more,
});

Deno.test("limits are replayed by the times of the records", async () => {
  const records = [0, 10, 20, 70].map((second) => record("/", { time: new Date(1e12 + second * 1000).toISOString() }));
  const limited = { allow: [{ ...all, limit: "2/min" }] };
  const added = await evaluate(limited, records, { allow: [all] });
  assert.deepEqual(added.results.map(({ code }) => code), ["rule", "rule", "limit", "rule"]);
  assert.deepEqual([added.newly_denied, added.narrowed[0].kind], [1, "limit"]);

  const logged = records.with(2, {
    ...records[2],
    decision: "deny",
    decided_by: "guard",
    code: "limit",
    answer: records[2],
  });
  assert.deepEqual(await changes({ allow: [all] }, logged), ["same", "same", "newly_allowed", "same"]);
  // The proxy was started again between the requests, as `run` is.
  const restarted = records.map((one) => ({ ...one, policy_hash: policyOf(limited).hash }));
  assert.ok(!(await evaluate(limited, restarted)).fails);
  assert.equal((await changes(limited, [record("/"), record("/"), record("/")]))[2], "unknown");
});

const JUDGED = { instructions: "Read only." };
/** Requests of one job, a second apart, each with the judge's verdict. */
const judgedRecords = (verdicts) =>
  verdicts.map(([path, decision, more], second) =>
    record(path, {
      time: new Date(1e12 + second * 1000).toISOString(),
      job: "one",
      decision,
      decided_by: "judge",
      code: "judge",
      policy_hash: policyOf(JUDGED).hash,
      instructions_hash: policyOf(JUDGED).instructionsHash,
      ...more,
    })
  );
const denials = (count) => Array.from({ length: count }, (_, index) => [`/denied/${index}`, "deny"]);

Deno.test("the judge's denials are replayed as live traffic counts them", async () => {
  const last = async (draft, ...verdicts) => (await evaluate(draft, judgedRecords(verdicts))).results.at(-1).code;
  const two = { ...JUDGED, judge_denials: "2/hour" };

  assert.equal(await last(two, ...denials(2), ["/", "allow"]), "too_many_denials");
  assert.equal(await last(two, ...denials(1), ...denials(1), ["/", "allow"]), "judge", "a cached denial");
  assert.equal(await last(two, ...denials(2), ["/", "allow", { facts: { resets: 1 } }]), "judge", "a reset");
  assert.equal(await last(two, ...denials(2), ["/", "allow", { job: "another" }]), "judge");
  const refused = { decided_by: "fallback", code: "no_verdict" };
  for (const [status, code] of [[403, "too_many_denials"], [503, "judge"]]) {
    assert.equal(await last(two, ...denials(1), ["/x", "deny", { ...refused, status }], ["/", "allow"]), code);
  }
  // The proxy was started again after the twentieth.
  assert.equal(await last(JUDGED, ...denials(20), ["/", "allow"]), "judge");
});

Deno.test("a draft without judge_denials has the default", async () => {
  const loose = { ...JUDGED, judge_denials: "99/hour" };
  const records = judgedRecords([...denials(20), ["/", "allow"]])
    .map((one) => ({ ...one, policy_hash: policyOf(loose).hash }));

  assert.deepEqual(await changes(JUDGED, records, loose), [...Array(20).fill("same"), "newly_denied"]);
});

Deno.test("a job whose denials a draft lifts would have been judged on", async () => {
  const records = judgedRecords([...denials(20), ["/", "deny", { decided_by: "guard", code: "too_many_denials" }]]);

  assert.equal((await changes(JUDGED, records)).at(-1), "same");
  assert.equal((await changes({ ...JUDGED, allow: [{ prefix: "a.test/denied" }] }, records)).at(-1), "unknown");
});

Deno.test("a push is replayed however its type is spelled", async () => {
  const draft = { allow: [{ ...all, when: { git: { refs: ["refs/heads/work"] } } }] };
  const pushes = ["application/x-git-receive-pack-request", "Application/X-Git-Receive-Pack-Request"].map((type) =>
    record("/app.git/git-receive-pack", {
      headers: [["Content-Type", type]],
      body: `git push\ncreate refs/heads/main ..${"1".repeat(40)}\n\n`,
    })
  );

  assert.deepEqual(await changes(draft, pushes), ["newly_denied", "newly_denied"]);
});

Deno.test("a request that was decided again is replayed as the later policy's", async () => {
  const [first, later] = [{ allow: [all] }, { ask: [all] }];
  const again = { policy_hash: policyOf(later).hash, answer: { decision: "ask", decided_by: "rule", code: "rule" } };
  const approved = record("/", { code: "approved", policy_hash: policyOf(first).hash, answer: record("/") });
  const records = [{ ...approved, notes: { again } }];

  assert.deepEqual([await changes(later, records), await changes(first, records)], [["same"], ["newly_allowed"]]);
});

Deno.test("a parameter that a redaction swallowed cannot be known to be absent", async () => {
  const draft = { deny: [{ ...all, when: { query: { admin: 1 } } }], allow: [all] };
  const headers = [["Content-Type", "application/x-www-form-urlencoded"]];
  const shown = (text) => redacted(text, NO_VAULT.scanner);
  for (const fields of ["password='Abc123;admin=1;'", 'a=1&token="x9&admin=1&"', "x=postgres://u:p&admin=1&@h"]) {
    const records = [
      record(shown(`/?${fields}`)),
      record("/", { headers, body: shown(fields) }),
      record(shown("/?password=Abc123")),
      record("/", { body: shown('{"password":"Abc123;admin=1"}') }),
    ];

    assert.deepEqual(await changes(draft, records), ["unknown", "unknown", "same", "same"], fields);
  }
});

Deno.test("a decision that depends on what the record lacks cannot be known", async () => {
  const mark = "[redacted credential, 20 characters]";
  const denying = (rule) => ({ deny: [{ ...all, ...rule }], allow: [all] });
  const secrets = { allow: [all], secrets: { KEY: { hosts: ["a.test"] } } };
  for (
    const [draft, lacking, knowable] of [
      [denying({ when: { json: { token: "abc*" } } }), { body: `{"token":"${mark}"}` }, {
        body: `{"password":"${mark}"}`,
      }],
      [denying({ when: { headers: { authorization: "Bearer x" } } }), { headers: [["Authorization", mark]] }, {}],
      [denying({ when: { json: { a: 1 } } }), { body: '{"b":', body_partial: true }, { body: "{}" }],
      [denying({ when: { json: { a: 1 } } }), { body: `{"pin":${mark}}` }, {}],
      [denying({ when: { json: { a: 1 } } }), { body: "[binary content, a/b, 9 bytes]" }, {}],
      [denying({ prefix: "a.test/bot1:abc/send" }), { url: `https://a.test/bot${mark}/send` }, {
        url: `https://a.test/bot${mark}/get`,
      }],
      [{ allow: [all] }, { body: "{", body_partial: true, notes: { unsearched: true } }, {
        body: "{}",
        notes: { unsearched: true },
      }],
      [secrets, { headers: [["Authorization", mark]] }, {
        headers: [["Authorization", mark]],
        notes: { secrets: ["KEY"] },
      }],
    ]
  ) {
    const report = await evaluate(draft, [record("/", lacking), record("/", knowable)]);
    assert.deepEqual(
      [report.unknown, report.results[1].change, report.fails],
      [1, "same", true],
      JSON.stringify(lacking),
    );
  }
});

Deno.test("a body that was too much for the judge may not be for a rule, unless it could not be held", async () => {
  const refused = { decision: "deny", decided_by: "guard", code: "unreadable", body: '{"b":', body_partial: true };
  const records = [record("/", refused), record("/", { ...refused, notes: { unheld: true } })];
  assert.deepEqual(await changes({ allow: [{ ...all, when: { json: { a: 1 } } }] }, records), ["unknown", "same"]);
  assert.deepEqual(await changes({ mode: "observe" }, records), ["newly_allowed", "newly_allowed"]);
});

Deno.test("a rule that the record's own policy had needs no more than the record holds", async () => {
  const observed = { mode: "observe", deny: [{ ...all, when: { json: { a: 1 } } }] };
  const cut = record("/", { body: '{"b":', body_partial: true, decided_by: "observe", code: "no_rule" });
  const draft = { deny: observed.deny, allow: [all] };
  assert.deepEqual(await changes(draft, [{ ...cut, policy_hash: policyOf(observed).hash }], observed), ["same"]);
  assert.deepEqual(await changes({ ...draft, private: ["b.test"] }, [cut], draft), ["same"]);
  assert.deepEqual(await changes(draft, [cut], observed), ["unknown"]);
});

Deno.test("each job is confined and held to its budget in the order of its records", async () => {
  const confine = [{ after: [{ prefix: "a.test/crm" }], only: [{ prefix: "a.test/crm" }] }];
  const records = [["/out", "1"], ["/crm", "1"], ["/out", "2"], ["/out", "1"], ["/out", "1", { resets: 1 }]]
    .map(([path, job, facts], id) => record(path, { id: `${id}`, job, facts }));
  assert.deepEqual(await changes({ allow: [all], confine }, records), ["same", "same", "same", "newly_denied", "same"]);
  const denied = await changes({ deny: [{ prefix: "a.test/crm" }], allow: [all], confine }, records);
  assert.deepEqual(denied, ["same", "newly_denied", "same", "same", "same"]);

  const call = {
    url: "https://api.anthropic.com/v1/messages",
    job: "1",
    usage: { input_tokens: 50, output_tokens: 10 },
  };
  const { results } = await evaluate(
    { mode: "observe", budget: { tokens: 100 } },
    [0, 1, 2].map(() => record("", call)),
  );
  assert.deepEqual(results.map(({ code }) => code), ["no_rule", "no_rule", "budget"]);
});

const FORM = "application/x-www-form-urlencoded";
const maybe = (...values) => fc.constantFrom(undefined, undefined, ...values);

const rule = (more = {}) =>
  fc.record({
    prefix: fc.constantFrom(
      "http://a.test",
      "http://a.test",
      "http://a.test/a",
      "http://inner.test",
      `http://a.test/${CREDENTIALS[0].value}`,
    ),
    methods: maybe(["POST"], ["DELETE"]),
    when: maybe(undefined, { json: { action: "delete" } }, { query: { action: "read" } }, {
      form: { password: "hunter*" },
    }),
    ...more,
  });

const KEYS = {
  mode: fc.constantFrom("enforce", "observe"),
  deny: fc.array(rule(), { maxLength: 1 }),
  allow: fc.array(rule({ leaks: maybe("mask", "allow"), limit: maybe(undefined, "2/day") }), {
    minLength: 1,
    maxLength: 3,
  }),
  limit: maybe(undefined, "3/day"),
  private: maybe(["inner.test"], ["10.0.0.0/8"]),
  secrets: maybe({ KEY: { hosts: ["a.test"] } }, { KEY: { hosts: ["inner.test"] } }),
  confine: maybe(undefined, [{ after: [{ prefix: "a.test/a" }], only: [{ prefix: "http://a.test/a" }] }]),
};

/** A draft that differs in one key is the hardest to tell from its base. */
const pairs = fc.tuple(fc.record(KEYS), fc.record(KEYS), fc.constantFrom(...Object.keys(KEYS), "allow", "deny"))
  .map(([base, other, key]) => [base, { ...base, [key]: other[key] }]);

const requests = fc.record({
  url: fc.constantFrom("a.test/", "a.test/a", "a.test/a?action=read", "inner.test/", `a.test/${CREDENTIALS[0].value}`),
  type: fc.constantFrom(FORM, "application/json"),
  padded: fc.boolean(),
  field: fc.constantFrom(
    ["action", "read"],
    ["action", "delete"],
    ["_method", "delete"],
    ["password", "hunter2-and-more"],
    ["access_token", "a1b2c3d4e5f6g7h8i9j0k1l2m3"],
    ["note", CREDENTIALS[0].value],
  ),
}).map(({ url, type, padded, field }) => {
  const fields = [["padding", "plain words ".repeat(padded ? 2000 : 1)], field];
  const body = type === FORM ? `${new URLSearchParams(fields)}` : JSON.stringify(Object.fromEntries(fields));
  return { method: "POST", url: `http://${url}`, headers: [["Content-Type", type]], body: Buffer.from(body) };
});

Deno.test("where two policies decide live traffic differently, eval never calls it the same", async () => {
  Deno.env.set("KEY", "the-real-value-of-the-secret");
  await using origin = await startPlainOrigin();
  const names = { "a.test": ["93.184.216.34"], "inner.test": ["10.0.0.7"] };
  const samples = await fc.sample(fc.tuple(pairs, fc.array(requests, { minLength: 4, maxLength: 6 })), {
    seed: SEED,
    numRuns: PAIRS,
  });
  const named = (policy, agent) => ({ ...policy, agent, tokens: [tokenHash("t")] });
  const policies = samples.flatMap(([[base, draft]], at) => [named(base, `base${at}`), named(draft, `draft${at}`)]);
  await using proxy = await startInProcess(policies, { names, route: () => origin.port });
  const [send] = Object.values(FRAMINGS);
  const live = async (agent, traffic) => {
    const allowed = [];
    for (const request of traffic) {
      allowed.push(codeOf(await send(proxy.port, { ...request, login: `${agent}:t` })) === 200);
    }
    return allowed;
  };
  const decided = [];
  for (const [at, [, traffic]] of samples.entries()) {
    decided.push([await live(`base${at}`, traffic), await live(`draft${at}`, traffic)]);
  }
  await proxy[Symbol.asyncDispose]();

  const counts = { differing: 0, alike: 0, same: 0 };
  for (const [at, [[base, draft], traffic]] of samples.entries()) {
    const records = proxy.records.filter(({ agent }) => agent === `base${at}`);
    assert.ok(!(await evaluate(base, records)).fails, JSON.stringify(base));
    for (const given of [undefined, base]) {
      const { results, fails } = await evaluate(draft, records, given);
      const first = decided[at][0].findIndex((allowed, index) => allowed !== decided[at][1][index]);
      const about = JSON.stringify({
        base,
        draft,
        given: Boolean(given),
        result: results[first],
        tail: `${traffic[first]?.body.slice(-60)}`,
      });
      if (first >= 0) assert.ok(fails && results.slice(0, first + 1).some(({ change }) => change !== "same"), about);
      counts[first >= 0 ? "differing" : "alike"]++;
      if (results.every(({ change }) => change === "same")) counts.same++;
    }
  }
  // It could pass by never being sure.
  assert.ok(counts.differing > PAIRS / 4 && counts.same > counts.alike * 0.6, JSON.stringify(counts));
});
