import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { propose, proposeForRecord } from "../../src/decide/propose.ts";
import { rehearse } from "../../src/decide/rehearse.ts";
import { withChange } from "../../src/policy/change.ts";
import { denial } from "../../src/policy/decision.ts";
import { writtenRequest } from "../../src/request/view.ts";
import { CREDENTIALS } from "../support/credentials.ts";
import { decideText, policyOf } from "../support/policy.ts";

const json = (value) => ({ headers: [["Content-Type", "application/json"]], body: JSON.stringify(value) });
const form = (body) => ({ headers: [["Content-Type", "application/x-www-form-urlencoded"]], body });
const tool = (name, more = {}) => ({ method: "tools/call", params: { name, ...more }, jsonrpc: "2.0" });

function proposal(policy, line, { headers = [], body = "" } = {}, denied = undefined) {
  const [method, url] = line.split(" ");
  return propose(writtenRequest(method, url, headers, body), policyOf(policy), denied);
}

/** Under the text that the change is written into. */
const decisionAfter = async (policy, change, ...request) =>
  (await decideText(policyOf(withChange(policy, change)), ...request)).decision;

Deno.test("the proposed rule lets the request through, and not its neighbours", async () => {
  const [mcp, api] = ["POST https://a.test/mcp", "https://a.test/api"];
  for (
    const [request, ...neighbours] of [
      [[`GET ${api}`], [`GET ${api}?action=delete`], [`POST ${api}`], [`GET ${api}/x`]],
      [[`GET ${api}?page=1`], [`GET ${api}?page=1&do=drop`]],
      [[`GET ${api}?Action=DescribeInstances`], [`GET ${api}?Action=TerminateInstances`]],
      [[`GET ${api}?r=user/view`], [`GET ${api}?r=user/ban`]],
      [[`GET ${api}?x=list`], [`GET ${api}?x=delete`]],
      [[`POST ${api}`, form("Action=GetUser")], [`POST ${api}`, form("Action=DeleteUser")]],
      [[`POST ${api}`, { headers: [["X-Amz-Target", "Db.GetItem"]] }], [`POST ${api}`, {
        headers: [["X-Amz-Target", "Db.PutItem"]],
      }]],
      [[`POST ${api}`, form("_method=patch")], [`POST ${api}`, form("_method=delete")]],
      [[mcp, json([tool("get_a"), tool("get_b"), { jsonrpc: "2.0", method: "ping" }])], [mcp, json(tool("drop"))]],
      [[mcp, json({ jsonrpc: "2.0", id: 1, result: {} })], [mcp, json(tool("drop"))]],
      [[`POST ${api}`, json([{ query: "{a}" }, { query: "{b}" }])], [`POST ${api}`, json({ query: "mutation{a}" })]],
      [[`GET ${api}?query={a}`], [`GET ${api}?query={secrets}`]],
      [["GET https://a.test/a*b"], ["GET https://a.test/axb"]],
      [["GET http://localhost:3000/x"], ["GET http://localhost:3001/x"]],
      [["WEBSOCKET wss://a.test/live"], ["GET https://a.test/live"]],
    ]
  ) {
    const { change, reason } = await proposal("", ...request);
    assert.ok(change, `${request[0]}: ${reason}`);
    assert.equal(await decisionAfter("", change, ...request), "allow", request[0]);
    for (const other of neighbours) {
      assert.equal(await decisionAfter("", change, ...other), "deny", JSON.stringify([change, other]));
    }
  }
});

Deno.test("a guard's denial gets the change that works", async () => {
  const allowing = "allow: { prefix: 'http://10.0.0.1' }";
  assert.deepEqual((await proposal(allowing, "GET http://10.0.0.1/")).change, { private: ["10.0.0.1:80"] });
  const leaking = ["POST http://10.0.0.1/notes", json({ text: CREDENTIALS[0].value })];
  const { change } = await proposal(allowing, ...leaking);
  assert.equal(change.allow[0].leaks, "mask");
  assert.equal(await decisionAfter(allowing, change, ...leaking), "allow");
  const login = ["GET https://git.test/", { headers: [["Authorization", `Bearer ${CREDENTIALS[0].value}`]] }];
  const forLogin = (await proposal("", ...login)).change;
  assert.deepEqual([forLogin.logins[0].origin, forLogin.allow[0].leaks], ["https://git.test", undefined]);
  assert.equal(await decisionAfter("", forLogin, ...login), "allow");
  const packed = ["PUT https://a.test/f", { headers: [["Content-Encoding", "snappy"]], body: "x" }];
  assert.equal((await proposal("allow: { prefix: a.test }", ...packed)).change.allow[0].leaks, "allow");
});

Deno.test("where no change works, or none should be made, there is none", async () => {
  const tools = { allow: [{ prefix: "a.test", when: { json: { "params.name": "get" } } }] };
  for (
    const [policy, ...request] of [
      [{ deny: [{ prefix: "a.test" }] }, "GET https://a.test/"],
      [{ ask: [{ prefix: "a.test" }] }, "GET https://a.test/"],
      [{}, "GET http://169.254.169.254/latest"],
      [{}, "GET https://a.test/a/../b"],
      [{}, "POST https://a.test/mcp", json(tool("get_*"))],
      [{}, "POST https://a.test/graphql", json({ documentId: "1" })],
      [tools, "POST https://a.test/mcp", json([tool("drop"), Array(600_000).fill(0)])],
      [{ secrets: { KEY: { hosts: ["a.test"] } } }, "GET https://a.test/", {
        headers: [["Authorization", "Bearer other"]],
      }],
      [{ allow: [{ prefix: "a.test", limit: "1/day" }] }, "GET https://a.test/", {}, denial("limit", "Over.")],
    ]
  ) {
    const { change, needless, reason } = await proposal(policy, ...request);
    assert.deepEqual([change, needless], [undefined, undefined], `${request[0]}: ${reason}`);
  }
  assert.ok((await proposal({ allow: [{ prefix: "a.test" }] }, "GET https://a.test/")).needless);
});

Deno.test("a record that is cut or redacted still gets a narrow rule", async () => {
  const denied = {
    method: "POST",
    decision: "deny",
    decided_by: "fallback",
    code: "no_rule",
    policy_hash: "0",
    headers: [],
  };
  const { headers, body } = json(tool("write_file", { arguments: { text: "word ".repeat(5000) } }));
  const cut = { ...denied, url: "https://a.test/mcp", headers, body: body.slice(0, 16_384), body_partial: true };
  assert.equal((await proposeForRecord(cut, policyOf(""))).change.allow[0].when.json["params.name"], "write_file");
  const hidden = { ...denied, url: "https://a.test/bot[redacted token, 46 characters]/getMe" };
  assert.equal((await proposeForRecord(hidden, policyOf(""))).change.allow[0].glob, "https://a.test/bot*/getMe");
  const resolved = {
    ...denied,
    url: "https://jira.test/",
    code: "private_address",
    decided_by: "guard",
    notes: { addresses: ["10.0.0.7"] },
  };
  assert.deepEqual((await proposeForRecord(resolved, policyOf("allow: { prefix: jira.test }"))).change, {
    private: ["jira.test:443"],
  });
});

Deno.test("a change leaves the rest of a file as it was typed", () => {
  const kept =
    "# Ours.\nask: &shared\n  - prefix: b.test # why\n    when: {json: {to: +15551234567, id: 1234567890123456789, v: 1.10}}\n";
  for (const allow of ["", "allow:\n", "allow: []\n", "allow: {prefix: c.test}\n", "allow: *shared\n"]) {
    const text = withChange(kept + allow, { allow: [{ exact: "a.test/" }] });
    assert.ok(text.startsWith(kept), text);
    const names = (text) => policyOf(text).rules.all.map(({ name }) => name);
    assert.deepEqual(names(text), [...names(kept + allow), "exact a.test/"]);
  }
  assert.match(
    withChange("# Only a comment.\n", { private: ["a.test"] }),
    /# Only a comment\.[^]*private:\n +- a\.test/,
  );
});

Deno.test("a change to a list does not reach another key through an alias", () => {
  const text = "allow: &r [{ glob: a.test }]\nconfine: { after: *r, only: *r }";
  const { rules, confine } = policyOf(withChange(text, { allow: [{ glob: "b.test" }] }));
  assert.deepEqual([rules.all.length, confine[0].only.all.length], [2, 1]);
});

Deno.test("a rule for a call to a model takes only the hosted tools that it asked for", async () => {
  const call = async (value) => (await proposal("", "POST https://api.anthropic.com/v1/messages", json(value))).change;
  assert.equal((await call({ messages: [] })).allow[0].when.hosted, "none");
  assert.deepEqual((await call({ mcp_servers: [{}] })).allow[0].when.hosted, ["mcp"]);
  assert.equal(await call([]), undefined);
});

Deno.test("a new rule keeps the conditions of a near one that the request meets", async () => {
  const url = "POST https://a.test/api";
  const rpc = (method, dry_run, more = {}) => json({ method, params: { dry_run, ...more } });
  const dryRuns = { json: { method: "status", "params.dry_run": true } };
  const query = (owner) => json({ query: `{ repository(owner: "${owner}") { id } viewer { id } }` });
  const staged = (stage, action) => ({ body: action, headers: [...form().headers, ["X-Stage", stage]] });
  const leaking = { text: CREDENTIALS[0].value };
  for (
    const [when, request, keptOut] of [
      [dryRuns, rpc("deploy", true), rpc("deploy", false)],
      [dryRuns, rpc("status", true, leaking), rpc("status", false)],
      [{ json: { method: "status", "params.force": null } }, rpc("deploy"), rpc("deploy", true, { force: 1 })],
      [{ form: { Action: "Get", DryRun: true } }, form("Action=Put&DryRun=true"), form("Action=Put")],
      [
        { form: { Action: "Get" }, headers: { "X-Stage": "test" } },
        staged("test", "Action=Put"),
        staged("live", "Action=Put"),
      ],
      [{ graphql: { fields: "repository", arguments: { "repository.owner": "acme" } } }, query("acme"), query("other")],
    ]
  ) {
    const policy = JSON.stringify({ allow: [{ exact: "a.test/api", when }] });
    const { change, reason } = await proposal(policy, url, request);
    assert.doesNotMatch(reason, /lacks/);
    assert.equal(await decisionAfter(policy, change, url, request), "allow");
    assert.equal(await decisionAfter(policy, change, url, keptOut), "deny", JSON.stringify(change));
  }

  const policy = { allow: [{ exact: "a.test/api", when: dryRuns }] };
  assert.match((await proposal(policy, url, rpc("status", false))).reason, /lacks.*json\.params\.dry_run/);
  const undeclared = form(rpc("status", true).body);
  assert.equal((await proposal(policy, url, undeclared)).change, undefined);
  assert.match((await decideText(policyOf(policy), url, undeclared)).reason, /Content-Type/);
});

Deno.test("what is advised for a body that cannot be decoded lets it through", async () => {
  const advised = new Set();
  for (const type of ["application/x-www-form-urlencoded", "application/json", "application/octet-stream"]) {
    for (const [encoding, methods] of [["foo"], ["foo", ["POST"]], ["gzip"], ["gzip", ["POST"]]]) {
      const headers = [["Content-Type", type], ["Content-Encoding", encoding]];
      const request = () => writtenRequest("POST", "https://a.test/", headers, Buffer.from("abc"));
      const policy = (leaks) => JSON.stringify({ allow: [{ prefix: "a.test", methods, leaks }] });
      const passes = async (text) => (await rehearse(request(), policyOf(text))).decision === "allow";
      const { reason } = await rehearse(request(), policyOf(policy()));
      const { change } = await propose(request(), policyOf(policy()));
      const advises = reason.includes("leaks: allow");
      advised.add(advises);
      if (!reason.includes("methods:")) assert.equal(advises, await passes(policy("allow")), `${headers}: ${reason}`);
      else assert.ok(await passes(withChange(policy(), change)), `${headers}: ${reason}`);
    }
  }
  assert.equal(advised.size, 2);
});
