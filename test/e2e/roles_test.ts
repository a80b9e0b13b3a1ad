import assert from "node:assert/strict";
import { ROUTES } from "../../src/admin/app.ts";
import { openDatabase } from "../../src/db/database.ts";
import { askPerson } from "../../src/people/approvals.ts";
import { beginSession } from "../../src/people/sessions.ts";
import { addUser } from "../../src/people/users.ts";
import { tokenHash } from "../../src/policy/tokens.ts";
import { jsonLines } from "../support/command.ts";
import { startOrigin } from "../support/origin.ts";
import { testOnBoth } from "../support/postgres.ts";
import { startProxy } from "../support/proxy.ts";

const [EVERYONE, REVIEWERS, ADMINS] = [["viewer", "reviewer", "admin"], ["reviewer", "admin"], ["admin"]];

/**
 * For each route: who may call it, what someone who is limited to other agents gets, a body, and a status other than 200.
 * Every call is about the agent "hidden". "filtered" is a 200 that names it only to those who may see it.
 */
const TABLE = {
  "GET /api/requests": [EVERYONE, "filtered"],
  "GET /api/requests/stream": [EVERYONE, 200],
  "GET /api/requests/:id": [EVERYONE, 404],
  "PUT /api/requests/:id/label": [REVIEWERS, 404, { label: "allow" }],
  "GET /api/requests/:id/change": [EVERYONE, 404],
  "POST /api/requests/:id/change": [ADMINS, 403, { change: "" }, 409],
  "GET /api/jobs": [EVERYONE, "filtered"],
  "POST /api/jobs": [ADMINS, 403, { agent: "hidden" }],
  "GET /api/jobs/:id": [EVERYONE, 404],
  "GET /api/jobs/:id/timeline": [EVERYONE, 404],
  "POST /api/jobs/:id/stop": [REVIEWERS, 404],
  "POST /api/jobs/:id/reset": [ADMINS, 404],
  "GET /api/stats/agents": [EVERYONE, "filtered"],
  "GET /api/stats": [EVERYONE, "filtered"],
  "GET /api/evals": [EVERYONE, "filtered"],
  "POST /api/evals": [ADMINS, 403, { draft: "allow: []", agent: "hidden" }],
  "GET /api/evals/:id": [EVERYONE, 404],
  "POST /api/evals/:id/cancel": [ADMINS, 404],
  "GET /api/evals/:id/results": [EVERYONE, 404],
  "GET /api/agents": [EVERYONE, "filtered"],
  "POST /api/reload": [ADMINS, 403],
  "GET /metrics": [EVERYONE, "filtered"],
  "GET /api/approvals": [EVERYONE, "filtered"],
  "POST /api/approvals/:id/approve": [REVIEWERS, 404],
  "POST /api/approvals/:id/reject": [REVIEWERS, 404],
  "GET /api/approvals/:id": [EVERYONE, 404],
  "GET /api/logins": [ADMINS, 403],
  "POST /api/logins/end": [ADMINS, 403, { name: "gone" }],
  "GET /api/me": [EVERYONE, 200],
  "POST /api/logout": [EVERYONE, 200],
  "GET /api/changes": [ADMINS, 403],
  "GET /api/openapi.json": [EVERYONE, 200],
};
const FOR_ALL_AGENTS = [
  "POST /api/reload",
  "GET /api/changes",
  "GET /api/logins",
  "POST /api/logins/end",
  "POST /api/requests/:id/change",
];

async function startTeam({ home, env }, origin) {
  const policy = (name) => ({ tokens: [tokenHash(name)], deny: [{ prefix: origin.url }] });
  const proxy = await startProxy(policy("agent"), { others: { hidden: policy("hidden") }, admin: true, home, env });
  return { proxy, send: (name) => proxy.fetch(origin.url, { login: `${name}:${name}` }) };
}

Deno.test("every route has an entry in the table of roles", () => {
  assert.deepEqual(ROUTES.map(({ method, path }) => `${method} ${path}`).sort(), Object.keys(TABLE).sort());
});

testOnBoth("every route holds to every role and scope", async (place) => {
  await using origin = await startOrigin();
  const team = await startTeam(place, origin);
  await using proxy = team.proxy;
  const { call, url } = proxy.admin;
  for (const name of ["agent", "hidden"]) await team.send(name);
  const [request] = (await call("/api/requests?agent=hidden")).json.requests;
  const run = (await call("/api/evals", { method: "POST", body: TABLE["POST /api/evals"][2] })).json;
  await using database = await openDatabase(place);
  // Appeals, since a reply to a held request waits for that to take it.
  const pending = (id = crypto.randomUUID()) =>
    askPerson(database.sql, id, { ...request, id, kind: "appeal", headers: [] });
  await pending();
  await beginSession(database.sql, "session", { name: "gone", role: "viewer" });
  const ids = { requests: () => request.id, jobs: () => request.job, evals: () => run.id, approvals: pending };

  async function attempt(name, token) {
    const [method, path] = name.split(" ");
    const id = path.includes(":id") && await ids[path.split("/")[2]]();
    const headers = token ? { authorization: `Bearer ${token}` } : {};
    const response = await fetch(url + path.replace(":id", id), {
      method,
      headers,
      body: JSON.stringify(TABLE[name][2]),
    });
    return {
      status: response.status,
      text: await (path.endsWith("stream") ? response.body.cancel() : response.text()),
    };
  }

  for (const name in TABLE) assert.equal((await attempt(name)).status, 401, name);
  for (const role of EVERYONE) {
    for (const agents of [undefined, ["hidden", "third"], ["agent"]]) {
      const token = await addUser(database.sql, { name: `${role}${agents?.length ?? 0}`, role, agents }, "test");
      const outside = agents?.includes("hidden") === false;
      for (const [name, [roles, other, , done = 200]] of Object.entries(TABLE)) {
        const { status, text = "" } = await attempt(name, token);
        const refused = !roles.includes(role) || (agents && FOR_ALL_AGENTS.includes(name));
        const about = `${name} as ${role} of ${agents}: ${text}`;
        assert.equal(status, refused ? 403 : outside && other !== "filtered" ? other : done, about);
        if (outside || other === "filtered") assert.equal(text.includes("hidden"), !outside, about);
      }
    }
  }

  const { changes } = (await call("/api/changes?limit=1000")).json;
  assert.deepEqual(changes.filter(({ by }) => by === "admin2").map(({ action }) => action).sort(), [
    "approve",
    "label allow",
    "make job",
    "reject",
    "reset job",
    "start eval",
    "stop job",
  ]);
  assert.equal(changes.filter(({ action }) => action === "reload").length, 1);
});

testOnBoth("a stream keeps to its agents, and revoking a token ends it and the browser's session", async (place) => {
  await using origin = await startOrigin();
  const team = await startTeam(place, origin);
  await using proxy = team.proxy;
  const { call, url } = proxy.admin;
  const user = async (...args) => (await proxy.command(["user", ...args])).stdout.trim();
  const token = await user("add", "dana", "--role", "viewer", "--agent", "agent");
  const json = { "content-type": "application/json" };
  const login = await call("/login", { method: "POST", token: null, headers: json, body: { token } });
  const headers = { cookie: login.headers.get("set-cookie").split(";")[0] };
  assert.deepEqual((await call("/api/me", { token: null, headers })).json, {
    name: "dana",
    role: "viewer",
    agents: ["agent"],
  });

  let [events, renewed] = ["", ""];
  const stream = await fetch(`${url}/api/requests/stream`, { headers });
  for await (const text of stream.body.pipeThrough(new TextDecoderStream())) {
    if (events === "") { for (const name of ["hidden", "agent"]) await team.send(name); }
    if ((events += text).includes('"agent":"agent"')) renewed ||= await user("token", "dana");
  }

  assert.doesNotMatch(events, /hidden/);
  const statusOf = async (options) => (await call("/api/me", options)).status;
  assert.deepEqual(await Promise.all([{ token }, { token: null, headers }, { token: renewed }].map(statusOf)), [
    401,
    401,
    200,
  ]);
  await user("remove", "dana");
  assert.equal(await statusOf({ token: renewed }), 401);
  const changes = jsonLines((await proxy.command(["changes", "--format", "json"])).stdout);
  assert.deepEqual(changes.map(({ action }) => action), ["add user", "replace token", "remove user"]);
});
