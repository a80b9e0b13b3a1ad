import { deepStrictEqual as deepEqual, throws } from "node:assert";
import { policyOf, ruling } from "../support/policy.ts";

const URL = "https://api.example.com/graphql";

/** Whether an allow and a deny with this condition take the request. */
async function outcomes(when, body, headers = []) {
  const sent = { headers: [["Content-Type", "application/json"], ...headers], body: JSON.stringify(body) };
  const takes = async (action) => await ruling({ [action]: { exact: URL, when } }, `POST ${URL}`, sent) === action;
  return [await takes("allow"), await takes("deny")];
}

const [BOTH, DENY_ONLY, NEITHER] = [[true, true], [false, true], [false, false]];

Deno.test("graphql arguments are read through variables, defaults, aliases and fragments", async () => {
  const when = { graphql: { arguments: { "repository.owner": "acme" } } };
  const variable = "query($o: String = DEFAULT) { repository(owner: $o) { id } }";
  const cases = [
    [BOTH, '{ repository(owner: "acme") { id } }'],
    [BOTH, '{ mine: repository(owner: """acme""") { owner { login } } }'],
    [BOTH, '{ ...a } fragment a on Query { ... { repository(owner: "\\u0061cme") { id } } }'],
    [BOTH, variable.replace("DEFAULT", '"acme"')],
    [BOTH, variable.replace("DEFAULT", '"evil"'), { o: "acme" }],
    [BOTH, variable.replace("DEFAULT", '"evil"'), '{"o":"acme"}'],
    [NEITHER, variable.replace("DEFAULT", '"acme"'), { o: "evil" }],
    [NEITHER, variable.replace("DEFAULT", '"acme"'), { o: null }],
    [NEITHER, "query($toString: String) { repository(owner: $toString) { id } }"],
    [NEITHER, "{ repository { owner } }"],
    [NEITHER, '{ repository: other(owner: "acme") { id } }'],
    [DENY_ONLY, '{ repository(owner: "ACME") { id } }'],
    [DENY_ONLY, '{ repository(owner: "acme") { id } viewer { login } }'],
    [DENY_ONLY, '{ a: repository(owner: "acme") { id } b: repository(owner: "evil") { id } }'],
    [DENY_ONLY, '{ a: repository(owner: "acme") { id } b: repository { id } }'],
    [DENY_ONLY, '{ repository(owner: "acme", owner: "evil") { id } }'],
    [
      DENY_ONLY,
      'query A($o: String = "acme") { ...f } query B($o: String = "evil") { ...f } fragment f on Query { repository(owner: $o) { id } }',
    ],
  ];
  for (const [expected, query, variables] of cases) {
    deepEqual(await outcomes(when, { query, variables }), expected, query);
  }
});

Deno.test("a path of arguments goes into inputs, lists and nested fields", async () => {
  const input = { graphql: { arguments: { "send.input.to": ["a", 7] } } };
  const nested = { graphql: { arguments: { "repository.issue.number": 7 } } };
  const cases = [
    [input, BOTH, 'mutation { send(input: { to: ["a", 7] }) }'],
    [input, BOTH, "mutation($i: I) { send(input: $i) }", { i: { to: 7 } }],
    [input, DENY_ONLY, 'mutation($b: ID) { send(input: { to: ["a", $b] }) }', { b: "b" }],
    [input, NEITHER, "mutation { send(input: { to: [] }) }"],
    [input, NEITHER, "mutation { send(input: {}) }"],
    [nested, BOTH, "{ repository { issue(number: 7) { id } } }"],
    [nested, DENY_ONLY, "{ repository { issue(number: 7) { id } b: issue(number: 8) { id } } }"],
    [nested, NEITHER, "{ repository { id } }"],
  ];
  for (const [when, expected, query, variables] of cases) {
    deepEqual(await outcomes(when, { query, variables }), expected, query);
  }
});

Deno.test("through bounds how deep a query goes, in fragments that spread each other too", async () => {
  const when = { graphql: { operation: "query", through: ["team", "members", "boss.office"] } };
  const cases = [
    [true, "{ team { members { nodes { name team { boss { name office { room } } } } } } }"],
    [true, "{ team { other { edges { node { name } } pageInfo { endCursor } } } }"],
    [true, "{ team { ...a } } fragment a on T { team { ...a } }"],
    [false, "{ team { other { team { name } } } }"],
    [false, "{ team { boss { office { team { name } } } } }"],
    [false, "{ team { other { node(id: 1) { name } } } }"],
    [false, "{ team { ...a other { ...a } } } fragment a on T { members { name } }"],
  ];
  for (const [allowed, query] of cases) deepEqual((await outcomes(when, { query }))[0], allowed, query);
});

Deno.test("arguments that name no field of the rule are refused", () => {
  for (
    const graphql of [{ arguments: { owner: "acme" } }, { fields: "repository", arguments: { "repo.owner": "acme" } }]
  ) {
    throws(() => policyOf({ allow: { exact: URL, when: { graphql } } }), /arguments/);
  }
});

Deno.test("an mcp allow takes a session and its tools, and an mcp deny only its tools", async () => {
  const call = (name, more = {}) => ({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name }, ...more });
  const cases = [
    [BOTH, call("get_issue")],
    [BOTH, call("get_issue"), [["Mcp-Method", "tools/call"], ["Mcp-Name", "get_issue"]]],
    [[true, false], { method: "initialize" }],
    [[true, false], { id: 1, result: {} }],
    [NEITHER, call("delete")],
    [NEITHER, call("delete", { result: {} })],
    [NEITHER, { method: "resources/read", params: { name: "get_issue" } }],
    [NEITHER, { Method: "tools/call", params: { name: "delete" }, result: {} }],
    [NEITHER, { method: "ping" }, [["Mcp-Method", "tools/call"], ["Mcp-Name", "delete"]]],
    [DENY_ONLY, call("get_issue"), [["Mcp-Name", "delete"]]],
    [DENY_ONLY, call("GET_issue")],
    [DENY_ONLY, [call("get_issue"), call("delete")]],
    [DENY_ONLY, call("get_issue", { params: { name: "get_issue", Name: "delete" } })],
  ];
  for (const [expected, body, headers] of cases) {
    deepEqual(await outcomes({ mcp: { tools: "get_*" } }, body, headers), expected, JSON.stringify(body));
  }
});
