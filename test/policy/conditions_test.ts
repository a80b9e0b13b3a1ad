import assert from "node:assert/strict";
import { policyOf, ruling } from "../support/policy.ts";

const call = (name) => ({ jsonrpc: "2.0", method: "tools/call", params: { name } });
const gql = (query) => ({ query });

/** For each request: whether it earns the allow, and whether it matches the same rule as a deny. */
const TABLES = [
  [{ json: { method: "tools/call", "params.name": ["search_*", "get"] } }, [
    [call("search_code"), true, true],
    [[call("get"), call("search_")], true, true],
    [[call("get"), call("delete")], false, true],
    [call("delete"), false, false],
    [call("GET"), false, true],
    [{ Method: "tools/call", params: { name: "get" } }, false, true],
    [call({ a: "get" }), false, false],
    [[], false, false],
    ["", false, false],
    ['{"method":"tools/call","params":{"name":"get","name":"delete"}}', false, true],
    ['{"method":"tools/call","params":{"name":"get","N\\u0061me":"delete"}}', false, true],
    ['{"method":"tools/call","params":{"name":"get","text":"\\"name\\":{"}}', true, true],
    ['{"method":"other"', false, true],
  ]],
  [{ json: { "to.email": "*@acme.test", dry: true } }, [
    [{ dry: true, to: [{ email: "a@acme.test" }, { email: "b@acme.test" }] }, true, true],
    [{ dry: true, to: [{ email: "a@acme.test" }, { email: "b@other.test" }] }, false, true],
    [{ dry: true, to: [{ email: "a@acme.test" }, {}] }, false, true],
    [{ dry: false, to: { email: "a@acme.test" } }, false, false],
  ]],
  [{ graphql: { operation: "query", fields: ["viewer", "repo*"] } }, [
    [gql('{ viewer { login } r: repository(name: "mutation") { id } }'), true, true],
    [gql("{ viewer: secrets { id } }"), false, false],
    [gql("{ viewer ...F } fragment F on Query { ... { secrets } ...F }"), false, true],
    [gql("query A { viewer } mutation B { viewer }"), false, true],
    [[gql("{ viewer }"), gql("mutation { drop }")], false, true],
    [gql("mutation { viewer }"), false, false],
    [gql("{ viewer"), false, true],
    [{ documentId: "abc" }, false, true],
    [gql("{ viewer }"), false, true, "?query=mutation%7Bdrop%7D"],
  ]],
  [{ form: { channel: "C1" } }, [
    ["text=hi&channel=C%31", true, true],
    ["channel=C1&channel=C2", false, true],
    ["channel=C1&x=1;channel=C2", false, true],
    ["channel=C2", false, false],
    ['{"channel":"C2","x":"&channel=C1&"}', false, true],
  ]],
  [{ query: { page: [1, 2] } }, [["", true, true, "?page=2&x"], ["", false, true, "?page=1&PAGE[]=3"], [
    "",
    false,
    false,
    "?other=1",
  ]]],
];

for (const [when, cases] of TABLES) {
  Deno.test(`when ${JSON.stringify(when)} is read narrowly for an allow, and broadly for a deny`, async () => {
    for (const [value, allows, denies, query = ""] of cases) {
      const body = typeof value === "string" ? value : JSON.stringify(value);
      const headers = typeof value === "string" ? [] : [["Content-Type", "application/json"]];
      const matches = async (action) =>
        await ruling({ [action]: [{ prefix: "a.test", when }] }, `POST https://a.test/${query}`, { body, headers }) ===
          action;
      assert.deepEqual([await matches("allow"), await matches("deny")], [allows, denies], body + query);
    }
  });
}

Deno.test("deny beats ask, and ask beats allow", async () => {
  const rule = (tier) => [{ prefix: "a.test", when: { headers: { "x-tier": tier } } }];
  const policy = { allow: [{ prefix: "a.test" }], ask: rule(["high", "top"]), deny: rule("top") };
  const rulings = ["low", "high", "top"].map((tier) =>
    ruling(policy, "https://a.test/", { headers: [["X-Tier", tier]] })
  );
  assert.deepEqual(await Promise.all(rulings), ["allow", "ask", "deny"]);
});

Deno.test("a condition that is empty or nested is refused", () => {
  for (const when of [null, {}, { json: {} }, { json: { a: { b: 1 } } }, { graphql: {} }, { jsno: { a: 1 } }]) {
    assert.throws(() => policyOf({ allow: [{ prefix: "a.test", when }] }), /agent\.yaml:1: /);
  }
});
