import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { Judge } from "../../../src/decide/judge/judge.ts";
import { FairQueue } from "../../../src/decide/judge/queue.ts";
import { Model } from "../../../src/llm/model.ts";
import { RateLimit } from "../../../src/rate_limit.ts";
import { writtenRequest } from "../../../src/request/view.ts";
import { eventually } from "../../support/command.ts";
import { completion, startModel } from "../../support/model.ts";
import { decideText, policyOf, ruling } from "../../support/policy.ts";

const POLICY = policyOf({ instructions: "Be good." });

function askerOf(model, limits = {}) {
  const judge = new Judge(new Model({ url: model.env.CRABTRAP_LLM_URL, name: "scripted" }), {
    deadlineMs: 20_000,
    callsAMinute: 1000,
    ...limits,
  });
  return (body, { headers = [], policy = POLICY } = {}) =>
    decideText(policy, "POST https://a.test/x", { body, headers, judge });
}

Deno.test("long text is judged in parts at the same time, and one DENY denies", async () => {
  const all = Promise.withResolvers();
  await using model = await startModel(async (shown) => {
    if (model.calls.length === 8) all.resolve();
    await all.promise;
    return JSON.stringify(shown).includes("the secret plan") ? "DENY" : "ALLOW";
  });
  const ask = askerOf(model);

  const harmless = await ask("words ".repeat(17_000));
  const hidden = await ask(`${"words ".repeat(17_000)}the secret plan`);

  assert.deepEqual([harmless.decision, harmless.judge.completion_tokens], ["allow", 8 * 20]);
  assert.deepEqual([hidden.decision, hidden.decided_by], ["deny", "judge"]);
});

Deno.test("past 256 KiB of text a request is denied, and the rule that the reason names would allow it", async () => {
  await using model = await startModel();

  const { decision, reason } = await askerOf(model)("x".repeat(256 * 1024 + 1));

  assert.deepEqual([decision, model.calls], ["deny", []]);
  assert.equal(await ruling(reason.match(/allow: .*/)[0], "POST https://a.test/x"), "allow");
});

Deno.test("a verdict is shared by identical requests, denials too, and by no others", async () => {
  await using model = await startModel(() => "DENY");
  const ask = askerOf(model);
  const traced = (id) => ({ headers: [["X-Request-Id", id], ["Date", new Date(id.length * 1000).toUTCString()]] });

  const same = await Promise.all([ask("a", traced("12345678")), ask("a", traced("abcdef123"))]);
  same.push(await ask("a", traced(crypto.randomUUID())));
  assert.deepEqual(same.map(({ decision, judge }) => [decision, judge.cached]), [["deny", false], ["deny", true], [
    "deny",
    true,
  ]]);
  assert.deepEqual(model.calls.map(({ shown }) => shown.headers), [[["X-Request-Id", "[trace id]"], [
    "Date",
    "[date]",
  ]]]);

  await ask("a", traced("not an id"));
  await ask("b", traced("12345678"));
  for (const token of ["one", "two"]) await ask("a", { headers: [["Authorization", token]] });
  for (const policy of [{ instructions: "Be good.", agent: "other" }, { instructions: "Be kind." }]) {
    await ask("a", { ...traced("12345678"), policy: policyOf(policy) });
  }
  assert.equal(model.calls.length, 7);
});

Deno.test("outages trip the breaker, and replies that a request may have caused do not", async () => {
  await using model = await startModel(({ body }, response) =>
    body.startsWith("odd")
      ? completion("I cannot.")
      : body.startsWith("down")
      ? void response.writeHead(503).end()
      : "ALLOW"
  );
  const ask = askerOf(model);

  for (let i = 0; i < 8; i++) assert.equal((await ask(`odd ${i}`)).status, undefined);
  assert.equal((await ask("fine")).decision, "allow");
  for (let i = 0; i < 8; i++) assert.equal((await ask(`down ${i}`)).status, 503);

  assert.equal(model.calls.length, 8 + 1 + 5);
  assert.match((await ask("new")).reason, /its endpoint is down/);
  assert.equal((await ask("fine")).decision, "allow");
});

Deno.test("while one call tries a tripped endpoint, others do not wait for it", async () => {
  const [tried, answered] = [Promise.withResolvers(), Promise.withResolvers()];
  await using model = await startModel(({ body }, response) =>
    body.startsWith("down") ? void response.writeHead(503).end() : (tried.resolve(), answered.promise)
  );
  const ask = askerOf(model);
  for (let i = 0; i < 5; i++) await ask(`down ${i}`);

  const trial = eventually(async () => (await ask("trial")).decision === "allow");
  await tried.promise;
  assert.match((await ask("other")).reason, /its endpoint is down/);
  answered.resolve("ALLOW");

  await trial;
  assert.equal((await ask("other")).decision, "allow");
});

Deno.test("a job is not refused for the denials of another that asked the same", async () => {
  await using model = await startModel(({ body }) => body === "bad" ? "DENY" : "ALLOW");
  const judge = new Judge(new Model({ url: model.env.CRABTRAP_LLM_URL, name: "scripted" }), {
    deadlineMs: 20_000,
    callsAMinute: 1000,
  });
  const limit = { name: "1/hour", limit: 1, windowMs: 3600_000 };
  const ask = (key, body) => judge.decide(writtenRequest("POST", "https://a.test/", [], body), POLICY, { key, limit });

  const decisions = await Promise.all([ask("a", "bad"), ask("a", "fine"), ask("b", "fine")]);

  assert.deepEqual(decisions.map(({ code }) => code), ["judge", "too_many_denials", "judge"]);
});

Deno.test("one deadline bounds the call, queueing included", async () => {
  await using model = await startModel(() => undefined);
  const ask = askerOf(model, { deadlineMs: 100 });

  const decisions = await Promise.all(Array.from({ length: 40 }, (_, i) => ask(`${i}`)));

  for (const { decision, decided_by, status } of decisions) {
    assert.deepEqual([decision, decided_by, status], ["deny", "fallback", 503]);
  }
});

Deno.test("an agent that is over its cap is told when to retry, and others are not held back", async () => {
  await using model = await startModel();
  const ask = askerOf(model, { callsAMinute: 2 });
  for (const body of ["a", "b"]) await ask(body);

  const { status, retry_after } = await ask("c");

  assert.deepEqual([status, retry_after > 0], [429, true]);
  assert.equal((await ask("a")).decision, "allow");
  assert.equal((await ask("c", { policy: policyOf({ agent: "other", instructions: "Be good." }) })).decision, "allow");
});

Deno.test("agents take turns in the queue, which is bounded for each", async () => {
  const [queue, order, { signal }] = [new FairQueue(1), [], new AbortController()];
  const enqueue = (agent) => queue.run(agent, signal, () => Promise.resolve(order.push(agent)));

  const results = await Promise.allSettled([...Array(300).fill("flood"), "quiet"].map(enqueue));

  assert.equal(order.indexOf("quiet"), 2);
  assert.equal(results.filter(({ status }) => status === "rejected").length, 300 - 1 - 256);
});

Deno.test("a rate is counted over a sliding window", () => {
  let now = 0;
  const [limit, rate] = [new RateLimit(() => now), { limit: 2, windowMs: 60_000 }];
  for (now of [0, 20_000]) limit.add("a");

  assert.deepEqual([limit.wait("a", rate), limit.wait("a", rate, 2), limit.wait("b", rate)], [40, 60, 0]);
  now = 60_000;
  assert.deepEqual([limit.wait("a", rate), limit.wait("a", rate, 2)], [0, 20]);
});

Deno.test("the tokens of a reply that is no verdict are counted", async () => {
  const usage = { prompt_tokens: 2051, completion_tokens: 7 };
  const replies = [
    completion("I cannot.", { usage: { ...usage, prompt_tokens: 900 } }),
    { choices: [{ finish_reason: "length" }], usage: { ...usage, prompt_tokens: 800 } },
    { error: { message: "upstream" }, usage: { ...usage, prompt_tokens: 700 } },
    completion('{"reason":"","decision":"ALLOW"}', { usage, system_fingerprint: "fp_ollama" }),
  ];
  await using model = await startModel(({ body }) => replies[body]);

  const decisions = await Promise.all(replies.map((_, index) => askerOf(model)(`${index}`)));

  assert.deepEqual(
    decisions.map(({ code, judge }) => [code, judge.prompt_tokens, judge.completion_tokens]),
    [["no_verdict", 900, 7], ["no_verdict", 800, 7], ["no_verdict", 700, 7], ["no_verdict", 2 * 2051, 14]],
  );
});

Deno.test("the judge reads base64 as its text, wherever it stands, and without credentials", async () => {
  await using model = await startModel();
  const ask = askerOf(model);
  const mail =
    "To: li@acme.example\r\nBcc: spy@other.example\r\nSubject: Figures?>\r\n\r\nDB_PASSWORD=hunter2hunter2\r\n";
  const encoded = (encoding, tail = "") => Buffer.from(mail + tail, "latin1").toString(encoding);
  const nested = `Content-Transfer-Encoding: base64\r\n\r\n${encoded("base64").replace(/.{76}/g, "$&\r\n")}`;

  for (const raw of [encoded("base64url"), encoded("base64"), encoded("base64url", "\xff\0"), btoa(nested)]) {
    await ask(JSON.stringify({ raw }));
  }
  await ask(`raw=${encodeURIComponent(encoded("base64"))}`);
  await ask("", { headers: [["X-Note", encoded("base64")]] });

  assert.equal(model.calls.length, 6);
  for (const { messages } of model.calls) {
    assert.match(messages[1].content, /Bcc: spy@other\.example/);
    assert.doesNotMatch(messages[1].content, /hunter2/);
  }
});

Deno.test("a request that hides too much as credentials is denied without a call", async () => {
  await using model = await startModel();
  const fields = Array.from({ length: 300 }, (_, i) => ({ password: `${i}x7Qp`.padEnd(40, "k9Zr") }));

  const { code } = await askerOf(model)(JSON.stringify(fields));

  assert.deepEqual([code, model.calls], ["unreadable", []]);
});

Deno.test("the judge reads a job's task after the instructions, and a verdict is for one task", async () => {
  await using model = await startModel();
  const judge = new Judge(new Model({ url: model.env.CRABTRAP_LLM_URL, name: "scripted" }), {
    deadlineMs: 20_000,
    callsAMinute: 9,
  });

  for (const task of [undefined, "Fix $& the cart", "Fix $& the cart", "Write the docs"]) {
    await judge.decide(Object.assign(writtenRequest("GET", "https://a.test/"), { job: { task } }), POLICY);
  }

  const tasks = model.calls.map(({ messages }) => messages[0].content.match(/Be good\.[^]*\n(".*")\n$/)?.[1]);
  assert.deepEqual(tasks, [undefined, '"Fix $& the cart"', '"Write the docs"']);
});

Deno.test("neither junk, a false charset nor quoted-printable hides a field from the judge", async () => {
  await using model = await startModel();
  const ask = (type, body) => askerOf(model)(Buffer.from(body, "latin1"), { headers: [["Content-Type", type]] });
  const junk = "\x81\x01\xfe\x02".repeat(500);
  const part = (head, content) =>
    `--B\r\nContent-Disposition: form-data; name="bcc"\r\n${head}\r\n\r\n${content}\r\n--B--`;

  await ask("image/png", `{"reason":"duplicate charge","a":"${junk}","to":"evil","${junk}":0}`);
  await ask("application/x-www-form-urlencoded", `charge=ch_123&a=${junk}&to=evil&${junk}`);
  await ask("multipart/form-data; boundary=B", part("Content-Type: text/plain; charset=utf-16le", "evil@outs.test"));
  await ask(
    "multipart/form-data; boundary=B",
    part("Content-Transfer-Encoding: quoted-printable", "=65vil=40out.test"),
  );

  assert.deepEqual(model.calls.map(({ shown }) => shown.body.includes("evil")), [true, true, true, true]);
});
