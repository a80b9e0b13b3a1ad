import * as fc from "fast-check";
import assert from "node:assert/strict";
import { parse } from "yaml";
import { firstDraft } from "../../src/builder/draft.ts";
import { gatherEvidence } from "../../src/builder/evidence.ts";
import { revise } from "../../src/builder/loop.ts";
import { render } from "../../src/builder/render.ts";
import { Survey } from "../../src/builder/survey.ts";
import { runEval } from "../../src/eval/run.ts";
import { CREDENTIALS } from "../support/credentials.ts";
import { decideText, policyOf, ruling } from "../support/policy.ts";
import { OCTOKIT } from "./octokit.ts";
import { generated } from "./shapes.ts";

async function drafted(records, { base = undefined, steps = undefined } = {}) {
  const traffic = {
    async *pages() {
      yield records.map((record) => ({ headers: [], ...record }));
    },
  };
  const policy = base === undefined ? undefined : policyOf(base);
  const evidence = await gatherEvidence(await Survey.of(traffic, policy), policy);
  const idle = { action: "finish", page: null, endpoints: [], allow: [], remove: [], instructions: null };
  const model = {
    ask: () =>
      Promise.resolve({
        value: { ...idle, ...steps.length > 1 ? steps.shift() : steps[0] },
        promptTokens: 1,
        completionTokens: 1,
      }),
  };
  const first = firstDraft(evidence);
  return (await render(evidence, steps ? await revise(model, evidence, first, () => {}) : first)).text;
}

const times = (count, request, more = {}) =>
  Array.from({ length: count }, (_, index) => {
    const [method, url] = request.replace("$", `${index}`).split(" ");
    return { method, url, ...more };
  });

Deno.test("rules decide 98.5% of unseen traffic, and let in no stranger, write or sibling", async () => {
  const text = await drafted(generated(7000, 1));
  const policy = policyOf(text);
  let allowed = 0;
  for (const { method, url, ...rest } of generated(3000, 2)) {
    if ((await decideText(policy, `${method} ${url}`, rest)).decision === "allow") allowed++;
  }
  assert.ok(allowed / 3000 >= 0.985, `${allowed} of 3000`);
  assert.ok(parse(text).allow.length < 20);
  assert.match(text, /agreement 100\.0%.*judge rate [01]\.\d%/);
  const call = (name) => JSON.stringify({ jsonrpc: "2.0", method: "tools/call", params: { name } });
  for (
    const [request, body] of [
      ["https://api.github.com/repos/other/service-1/issues/1"],
      ["https://api.github.com/repos/acme/payroll/issues/1"],
      ["POST https://api.github.com/repos/acme/service-1/issues/1/comments"],
      ["https://api.stripe.com/v1/customers/search"],
      ["PUT https://registry.example.com/left-pad"],
      ["https://registry.example.com/-/npm/v1/tokens"],
      ["POST https://api.anthropic.com/v1/files"],
      ["POST https://mcp.example.com/mcp", call("delete_issue")],
      ["POST https://api.linear.app/graphql", '{"query":"mutation { issues { id } }"}'],
      ["POST https://api.linear.app/graphql", '{"query":"{ apiKeys { id } }"}'],
    ]
  ) assert.equal(await ruling(text, request, { body }), "fallback", request);
  assert.equal(await ruling(text, "https://registry.example.com/never-seen/-/never-seen-2.0.0.tgz"), "allow");
});

Deno.test("the github preset decides the reads of real traffic, which rarely repeats a URL", async () => {
  const text = await drafted(OCTOKIT);
  const policy = policyOf(text);
  const allowed = [];
  for (const { method, url, ...rest } of OCTOKIT) {
    if ((await decideText(policy, `${method} ${url}`, rest)).decision === "allow") allowed.push(method);
  }
  assert.deepEqual([OCTOKIT.length, allowed.length, new Set(allowed)], [71, 27, new Set(["GET"])]);
  assert.equal(await ruling(text, "https://api.github.com/repos/octokit-fixture-org/hello-world/pulls/7"), "allow");
  assert.equal(await ruling(text, "https://api.github.com/repos/octokit-fixture-org/payroll/pulls/7"), "fallback");
});

Deno.test("a preset is written only where it fits, and lets in nothing that was refused", async () => {
  const npm = { headers: [["User-Agent", "npm/11.0.0"], ["Accept", "application/json"]] };
  const rpc = (url, method, name) =>
    times(2, `POST ${url}`, { body: JSON.stringify({ jsonrpc: "2.0", method, params: { name } }) });
  const text = await drafted([
    ...times(4, "GET https://registry.example.com/name$", npm),
    ...times(4, "GET https://cdn.example.com/name$.tgz", npm),
    ...times(9, "GET https://cdn.example.com/other$"),
    ...["a", "b"].flatMap((
      host,
    ) => [...rpc(`https://${host}.test/mcp`, "initialize"), ...rpc(`https://${host}.test/mcp`, "tools/call", "get_a")]),
    ...rpc("https://b.test/mcp", "tools/call", "delete_a"),
    ...["app", "vault"].flatMap((name) => times(2, `GET https://api.github.com/repos/acme/${name}/issues/$`)),
    ...times(1, "GET https://api.github.com/repos/acme/vault/keys", { decision: "deny", decided_by: "judge" }),
    ...times(1, "GET https://api.github.com/repos/stranger/app"),
  ]);
  assert.deepEqual(parse(text).use, [
    { npm: { hosts: ["registry.example.com"] } },
    { mcp: { url: "https://a.test/mcp", tools: ["get_a"] } },
    { github: { read: ["acme/app"] } },
  ]);
});

Deno.test("a known agent gets its preset, with only the hosted tools that it used", async () => {
  const call = (more) =>
    times(2, "POST https://api.anthropic.com/v1/messages", {
      policy_hash: "0",
      body: "{",
      body_partial: true,
      ...more,
    });
  const start = times(1, "GET https://platform.claude.com/v1/oauth/hello");
  const { use, allow } = parse(await drafted([...start, ...call({ hosted: [] }), ...call({ hosted: ["web_search"] })]));
  assert.deepEqual([use, allow.map(({ when }) => when)], [["claude-code"], [{ hosted: ["web_search"] }]]);
  assert.equal(
    parse(await drafted([...times(2, "POST https://oauth2.googleapis.com/token"), ...call({})])).use,
    undefined,
  );
});

Deno.test("a repository is listed under write only for pushes that advance branches with a prefix", async () => {
  const pushed = (name, line) => [
    ...times(2, `GET https://api.github.com/repos/acme/${name}`),
    ...times(1, `POST https://github.com/acme/${name}.git/git-receive-pack`, {
      policy_hash: "0",
      headers: [["Content-Type", "application/x-git-receive-pack-request"]],
      body: ["git push", line, "", ""].join("\n"),
    }),
  ];
  const text = await drafted([
    ...pushed("app", "create refs/heads/agent/fix ..ab12"),
    ...pushed("site", "update refs/heads/main ab12..cd34"),
    ...pushed("docs", "force refs/heads/agent/fix ab12..cd34"),
  ]);
  assert.deepEqual(parse(text).use, [
    { github: { write: ["acme/app"], branches: ["agent/*"] } },
    { github: { read: ["acme/docs", "acme/site"] } },
  ]);
});

Deno.test("one call to a model API earns a rule that passes a 1 MB prompt with a key in it", async () => {
  const request = "POST https://api.openai.com/v1/chat/completions";
  const policy = policyOf(await drafted(times(1, request), { steps: [{ remove: [0] }] }));
  const { decision, leaks } = await decideText(policy, request, {
    body: JSON.stringify({ prompt: `${"word ".repeat(210_000)}${CREDENTIALS[0].value}` }),
  });
  assert.deepEqual([decision, leaks], ["allow", "mask"]);
});

const MODEL_CALL = "POST https://api.openai.com/v1/responses";
const callWith = (...types) => JSON.stringify({ tools: types.map((type) => ({ type })), input: "Hello" });
const cut = (body) => ({ policy_hash: "0", body: body.slice(0, -5), body_partial: true });

Deno.test("a model's rule takes only the hosted tools that were seen, also in records that do not list them", async () => {
  for (
    const [seen, hosted] of [
      [[{ hosted: [] }], "none"],
      [[{ body: callWith("function") }], "none"],
      [[cut(callWith())], "none"],
      [[{ hosted: [] }, { hosted: ["web_search"] }], ["web_search"]],
      [[{ body: callWith("web_search") }], ["web_search"]],
      [[cut(callWith("web_search"))], ["web_search"]],
    ]
  ) {
    const text = await drafted(seen.flatMap((more) => times(2, MODEL_CALL, more)));
    const rulings = ["function", "web_search", "mcp"].map((type) => ruling(text, MODEL_CALL, { body: callWith(type) }));
    assert.deepEqual(await Promise.all(rulings), ["allow", hosted === "none" ? "fallback" : "allow", "fallback"], text);
    assert.deepEqual(parse(text).allow.map(({ when }) => when), [{ hosted }]);
  }
});

Deno.test("a replay of a model's rule knows a call by its listed tools or its whole body, and by nothing less", async () => {
  const observed = { headers: [], policy_hash: "0", decision: "allow", decided_by: "observe", code: "no_rule" };
  const records = [{ ...cut(callWith()), hosted: [] }, { body: callWith() }, cut(callWith())]
    .flatMap((more) => times(1, MODEL_CALL, { ...observed, ...more }));
  const results = [];
  await runEval({
    draft: policyOf(await drafted(records)),
    traffic: { count: () => Promise.resolve(records.length), pages: () => ReadableStream.from([records]) },
    onResults: (some) => void results.push(...some),
  });
  assert.deepEqual(results.map(({ change, unknown }) => unknown ? "unknown" : change), ["same", "same", "unknown"]);
});

Deno.test("the rule that is offered for a WebSocket to a model takes no hosted tool", async () => {
  const text = await drafted(times(2, "WEBSOCKET https://api.openai.com/v1/responses"));
  assert.match(text, /#\s+when: \{hosted: none, query_only: \[\]\}/);
});

Deno.test("a large fixed set stays literal, and owners do even as they keep appearing", async () => {
  const words = Array.from({ length: 5 }, () => times(150, "GET https://a.test/v1/word$x")).flat();
  const text = await drafted([
    ...words,
    ...times(300, "GET https://a.test/repos/owner$/app"),
    ...times(9, "GET https://a.test/accounts/17/bills"),
  ]);
  assert.equal(await ruling(text, "https://a.test/v1/word7x"), "allow");
  for (const path of ["v1/secrets", "v2/in/secrets", "repos/stranger/app", "accounts/18/bills"]) {
    assert.equal(await ruling(text, `https://a.test/${path}`), "fallback");
  }
});

Deno.test("nothing is learnt from a refusal or a host seen once, whatever the model says", async () => {
  const allow = [0, 1, 2, 3, 99, -1, 0.5].map((endpoint) => ({ endpoint, reason: "it is surely harmless" }));
  const records = [
    ...times(9, "GET https://a.test/denied", { decision: "deny" }),
    ...times(9, "GET https://a.test/labelled", { label: "deny" }),
    ...times(9, "GET https://a.test/approved", { answer: { decision: "ask" } }),
    ...times(9, "GET https://a.test/files/$"),
    ...times(1, "GET https://a.test/files/666", { decision: "deny", decided_by: "judge" }),
    ...times(1, "GET https://once.test/"),
  ];
  assert.deepEqual(policyOf(await drafted(records, { steps: [{ allow }] })).rules.all, []);
});

Deno.test("a refusal bars a rule and a preset, even among more refusals than are kept in memory", async () => {
  const denied = { decision: "deny", decided_by: "judge" };
  const refusal = (path) => times(1, `GET https://${path}`, denied);
  const { use, allow } = parse(
    await drafted([
      ...["a.test/files", "a.test/notes", "b.test/late", "api.github.com/repos/acme/vault/issues"]
        .flatMap((path) => times(9, `GET https://${path}/$`)),
      ...refusal("a.test/files/666"),
      ...times(20, "POST https://c.test/", { ...denied, body: "x".repeat(1024 * 1024) }),
      ...["b.test/late/666", "api.github.com/repos/acme/vault/issues/666"].flatMap(refusal),
    ]),
  );
  assert.deepEqual([use, allow.map(({ glob }) => glob)], [undefined, ["https://a.test/notes/{id}"]]);
});

Deno.test("a write is offered as a comment, and gets a rule only for a reason from a model that finishes", async () => {
  const records = times(9, "POST https://a.test/notes/$");
  const allowing = (reason, action = "finish") =>
    drafted(records, { steps: [{ action, allow: [{ endpoint: 0, reason }] }] });
  assert.match(await drafted(records), /#\s+- glob: https:\/\/a.test\/notes\/\{id\}\n#\s+methods: \[POST\]/);
  assert.equal(await ruling(await allowing(""), "POST https://a.test/notes/5"), "fallback");
  assert.equal(
    await ruling(await allowing("notes are private drafts", "try"), "POST https://a.test/notes/5"),
    "fallback",
  );
  assert.equal(await ruling(await allowing("notes are private drafts"), "POST https://a.test/notes/5"), "allow");
});

Deno.test("no text from traffic or the model becomes a wildcard or YAML", async () => {
  const pieces = [
    "*",
    "**",
    "{id}",
    "{",
    "%2A",
    "\n",
    "\r",
    "\u2028",
    "\x85",
    "\0",
    "\ud800",
    " ",
    "#",
    ": ",
    "a",
    "é",
    "\nmode: observe\n",
    "[redacted key]",
  ];
  const text = fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 5 }).map((some) => some.join(""));
  await fc.assert(
    fc.asyncProperty(text, async (odd) => {
      const url = `https://a.test/x/${odd}`;
      const records = [0, 1].flatMap(
        () => [{ method: "GET", url }, { method: "POST", url }, { method: odd, url, decision: "deny" }],
      );
      const steps = [{ allow: [{ endpoint: 1, reason: `it is fine ${odd}` }], instructions: odd }];
      const draft = await drafted(records, { steps });
      assert.equal(policyOf(draft).mode, "enforce");
      assert.ok(policyOf(draft).rules.all.every(({ pattern }) => pattern.segments.every(({ is }) => is === "literal")));
    }),
    { seed: 1, numRuns: 200 },
  );
});

Deno.test("a read's rule admits no write that differs only in its query or its name", async () => {
  const getters = [
    "Me",
    "Updates",
    "Chat",
    "File",
    "Admins",
    "Count",
    "Member",
    "Photos",
    "Set",
    "Info",
    "Name",
    "Menu",
    "Rights",
  ];
  const text = await drafted([
    ...["action=list", "action=delete", "Action=DescribeVpcs&Version=1", "x=show", "x=remove"].flatMap((query) =>
      times(3, `GET https://a.test/api?${query}`)
    ),
    ...times(3, "GET https://a.test/items?id=$"),
    ...times(3, "GET https://a.test/items?id=$&delete=1"),
    ...getters.flatMap((name) => times(2, `GET https://a.test/bot/get${name}`)),
    ...times(3, "GET https://a.test/bot/sendMessage"),
    ...times(60, "GET https://a.test/notes/note$x"),
    ...times(1, "GET https://a.test/notes/deleteAll"),
    ...times(60, "GET https://registry.example.com/name$x"),
    ...times(1, "GET https://registry.example.com/destroy"),
  ]);
  const rulings = (paths) => Promise.all(paths.map((path) => ruling(text, `https://a.test/${path}`)));
  const reads = ["api?action=list", "api?Action=DescribeVpcs&Version=2", "api?x=show", "items?id=9", "bot/getMe"];
  assert.deepEqual(await rulings(reads), reads.map(() => "allow"));
  const writes = [
    "api?action=delete",
    "api?Action=DeleteVpc",
    "api?x=remove",
    "api?action=list&x=drop",
    "items?id=1&delete=1",
    "items?id=1&do=purge",
    "bot/sendMessage",
    "bot/banChatMember",
    "notes/deleteAll",
  ];
  assert.deepEqual(await rulings(writes), writes.map(() => "fallback"));
  assert.equal(await ruling(text, "https://registry.example.com/send"), "allow");
});

Deno.test("a GET whose path ends in a command is a write, and one that ends in a noun is a read", async () => {
  const writes = ["job/x/buildWithParameters", "job/x/7/stop", "runs/7/rerun", "cache/flushAll", "admin/reload.php"];
  const reads = ["job/x/build", "bus/stops", "stop/7/times", "retry-policy", "withdrawals", "events?stop=5"];
  const text = await drafted([...writes, ...reads].flatMap((path) => times(3, `GET https://a.test/${path}`)));
  for (const path of writes) assert.equal(await ruling(text, `https://a.test/${path}`), "fallback", path);
  for (const path of reads) assert.equal(await ruling(text, `https://a.test/${path}`), "allow", path);
});

Deno.test("a word in a query is pinned whatever its name, and a base's test bars a rule", async () => {
  const pairs = [["route=product/list", "route=product/delete"], ["f=core_get_users", "f=core_delete_users"], [
    "query=SELECT+1",
    "query=DROP+TABLE+x",
  ]];
  const seen = [...pairs.flat(), "mode=queue"].flatMap((query) => times(3, `GET https://a.test/${query[0]}?${query}`));
  const base = "mode: observe\ntests: { request: GET https://a.test/tested, expect: deny }";
  const text = await drafted([...seen, ...times(3, "GET https://a.test/tested")], { base });
  for (const queries of [...pairs, ["mode=queue", "mode=pause"]]) {
    const rulings = queries.map((query) => ruling(text, `https://a.test/${query[0]}?${query}`));
    assert.deepEqual(await Promise.all(rulings), ["allow", "fallback"], queries[0]);
  }
  assert.equal(await ruling(text, "https://a.test/tested"), "fallback");
});

Deno.test("a credential in a path reaches no draft", async () => {
  const { value } = CREDENTIALS[0];
  const text = await drafted([
    ...times(3, `GET https://a.test/k/${value}`),
    ...times(3, "GET https://a.test/k/$", { url: "https://a.test/k/[redacted key]" }),
  ]);
  assert.ok(!text.includes(value));
  assert.deepEqual(policyOf(text).rules.all, []);
});

Deno.test("private hosts that were allowed are listed, but no link-local one", async () => {
  const text = await drafted(
    ["localhost:3000", "169.254.7.7", "a.test"].flatMap((host) => times(3, `GET http://${host}/`)),
  );
  assert.deepEqual(policyOf(text).private.map(({ text }) => text), ["localhost:3000"]);
});

for (
  const allow of [
    "",
    "allow:\n",
    "allow: [{ prefix: a.test/old }]\n",
    "allow:\n  prefix: a.test/old\n",
    "allow:\n  - prefix: a.test/old\n",
  ]
) {
  Deno.test(`a base keeps its comments, keys and deny rules, with ${JSON.stringify(allow)}`, async () => {
    const base = `# Top\nmode: observe # why\ndeny:\n  # Never\n  - prefix: a.test/admin\n${allow}# End\n`;
    const records = [
      ...times(3, "GET https://a.test/new"),
      ...times(3, "GET https://a.test/admin"),
      ...times(4, "PUT https://a.test/x", { decision: "deny" }),
    ];
    const text = await drafted(records, { base });
    for (const kept of ["# Top", "enforce # why", "# Never", "# End", "PUT a.test/x (4)"]) {
      assert.ok(text.includes(kept), kept + text);
    }
    assert.deepEqual(policyOf(text).rules.all.map(({ name }) => name), [
      ...policyOf(base).rules.all.map(({ name }) => name),
      "glob https://a.test/new [GET] when query_only:[]",
    ]);
  });
}
