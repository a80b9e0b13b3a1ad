import assert from "node:assert/strict";
import { Approvals } from "../../src/pipeline/approvals.ts";
import { eventually } from "../support/command.ts";
import { CREDENTIALS } from "../support/credentials.ts";
import { codeOf, FRAMINGS } from "../support/framings.ts";
import { startInProcess } from "../support/in_process.ts";
import { startPlainOrigin } from "../support/origin.ts";

const HOSTS = ["crm.test", "web.test", "prod.test", "model.test"];
const at = (host, more = {}) => ({ prefix: `http://${host}`, ...more });
const CRM = { after: [at("crm.test/customers")], only: [at("crm.test"), at("model.test")] };
const WEB = {
  after: [at("web.test")],
  only: [at("web.test"), at("model.test"), at("prod.test", { methods: ["GET"] })],
};

async function setUp(policy, services = {}) {
  const stack = new AsyncDisposableStack();
  const origin = stack.use(await startPlainOrigin());
  const names = Object.fromEntries(HOSTS.map((host) => [host, ["93.184.216.34"]]));
  const proxy = stack.use(await startInProcess(policy, { names, route: () => origin.port, ...services }));
  const send = async (line, more = {}) => {
    const [method, place] = line.split(" ");
    return codeOf(await FRAMINGS.whole(proxy.port, { method, url: `http://${place}`, ...more }));
  };
  return {
    origin,
    proxy,
    send,
    async codes(...lines) {
      const codes = [];
      for (const line of lines) codes.push(await send(line));
      return codes;
    },
    [Symbol.asyncDispose]: () => stack.disposeAsync(),
  };
}

Deno.test("after the open web, production can be read and not written, in observe mode too", async () => {
  await using world = await setUp({ mode: "observe", confine: [WEB] });

  assert.deepEqual(
    await world.codes(
      "POST prod.test/a",
      "GET web.test/",
      "GET prod.test/a",
      "POST prod.test/a",
      "GET prod.test/a?_method=DELETE",
    ),
    [200, 200, 200, "confined", "confined"],
  );
});

Deno.test("entries combine, so a job that two have confined reaches what both leave it", async () => {
  await using world = await setUp({ mode: "observe", confine: [{ ...CRM, only: [...CRM.only, at("web.test")] }, WEB] });

  await world.codes("GET crm.test/customers/1", "GET web.test/");

  assert.deepEqual(await world.codes("GET crm.test/", "GET prod.test/", "GET web.test/", "POST model.test/"), [
    "confined",
    "confined",
    200,
    200,
  ]);
});

Deno.test("a denied read confines nothing, and `only` grants nothing", async () => {
  await using world = await setUp({
    deny: [at("crm.test/customers/2")],
    allow: [at("crm.test"), at("web.test")],
    confine: [CRM],
  });

  assert.deepEqual(
    await world.codes(
      "GET crm.test/customers/2",
      "GET web.test/",
      "GET crm.test/customers/1",
      "GET model.test/",
      "GET web.test/",
    ),
    ["rule", 200, 200, "no_rule", "confined"],
  );
});

Deno.test("a read is not shut out by itself, though the next like it is", async () => {
  await using world = await setUp({ mode: "observe", confine: [{ ...CRM, only: [] }] });

  assert.deepEqual(await world.codes("GET crm.test/customers/1", "GET crm.test/customers/1"), [200, "confined"]);
});

Deno.test("a condition under `after` confines only for the operation that it names", async () => {
  const after = [at("crm.test/mcp", { when: { json: { "params.name": "get_customer" } } })];
  await using world = await setUp({ mode: "observe", confine: [{ ...CRM, after }] });
  const call = (name) =>
    world.send("POST crm.test/mcp", {
      headers: [["Content-Type", "application/json"]],
      body: JSON.stringify({ params: { name } }),
    });

  await call("get_time");
  assert.equal(await world.send("GET web.test/"), 200);
  await call("get_customer");
  assert.equal(await world.send("GET web.test/"), "confined");
});

Deno.test("rewriting a rule under `after` releases no job that it still covers", async () => {
  await using world = await setUp({ mode: "observe", confine: [CRM] });
  await world.send("GET crm.test/customers/1");

  await world.proxy.reload({ mode: "observe", confine: [{ ...CRM, after: [{ glob: "crm.test/*/{id}" }] }] });
  assert.equal(await world.send("GET web.test/"), "confined");
  await world.proxy.reload({ mode: "observe", confine: [{ ...CRM, after: [at("crm.test/salaries")] }] });
  assert.equal(await world.send("GET web.test/"), 200);
});

Deno.test("a request that waits for the judge while its job is confined is denied, and cannot be appealed", async () => {
  const [asked, verdict] = [Promise.withResolvers(), Promise.withResolvers()];
  const judge = { decide: () => (asked.resolve(), verdict.promise) };
  await using world = await setUp({ instructions: "Anything.", allow: [at("crm.test")], confine: [CRM] }, { judge });
  const waiting = world.send("POST web.test/", { body: "text" });
  await asked.promise;

  await world.send("GET crm.test/customers/1");
  verdict.resolve({ decision: "allow", decided_by: "judge", code: "judge", reason: "scripted" });

  assert.equal(await waiting, "confined");
  const record = await eventually(() => world.proxy.records[1]);
  assert.deepEqual([record.digest, record.facts.reads[0].id, world.origin.requests.length], [
    undefined,
    world.proxy.records[0].id,
    1,
  ]);
});

Deno.test("with `otherwise: ask`, a person decides what the rules would have allowed", async () => {
  const replies = [undefined, { state: "approved", decided_by: "ann", id: "1" }];
  const questions = [];
  const store = {
    takeReply: () => Promise.resolve(replies.shift()),
    ask: (_, question) => Promise.resolve(`${questions.push(question)}`),
  };
  const approvals = new Approvals({ store, key: new Uint8Array(32), waiting() {}, mayHaveAppeals: () => false }, 0);
  await using world = await setUp(
    { allow: [at("crm.test"), at("web.test")], confine: [{ ...CRM, otherwise: "ask" }] },
    { approvals },
  );

  assert.deepEqual(
    await world.codes("GET crm.test/customers/1", "GET prod.test/", "GET web.test/", "GET web.test/", "GET web.test/"),
    [200, "no_rule", "pending", 200, "pending"],
  );
  assert.match(questions[0].reason, /crm\.test\/customers\/1/);
});

Deno.test("an approval keeps the rule's masking, and a confined job's denial cannot be appealed", async () => {
  const store = { takeReply: () => Promise.resolve({ state: "approved", decided_by: "ann", id: "1" }) };
  const approvals = new Approvals({ store, key: new Uint8Array(32), waiting() {}, mayHaveAppeals: () => true }, 0);
  const allow = [at("crm.test"), at("web.test", { leaks: "mask" })];
  await using world = await setUp({ allow, confine: [{ ...CRM, otherwise: "ask" }] }, { approvals });
  const { value } = CREDENTIALS[0];
  assert.deepEqual(await world.codes("GET prod.test/", "GET crm.test/customers/1", "GET prod.test/"), [
    200,
    200,
    "no_rule",
  ]);

  assert.equal(await world.send(`POST web.test/?note=${value}`, { body: `note ${value} end` }), 200);

  const { url, body } = world.origin.requests.at(-1);
  assert.deepEqual([world.proxy.records.at(-1).code, url.includes(value), `${body}`], [
    "approved",
    false,
    `note ${"*".repeat(value.length)} end`,
  ]);
});
