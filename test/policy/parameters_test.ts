import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { gzipSync } from "node:zlib";
import { decideText, policyOf, ruling } from "../support/policy.ts";

const typed = (type) => (body) => ({ headers: [["Content-Type", type]], body });
const form = typed("application/x-www-form-urlencoded");
const json = typed("application/json");
const part = (name, value) => `--b\r\nContent-Disposition: form-data; ${name}\r\n\r\n${value}\r\n`;
const multipart = (...parts) => typed("multipart/form-data; boundary=b")(`${parts.join("")}--b--\r\n`);
const PADDING = "x".repeat(100_000);

const post = (policy, request) =>
  ruling(policy, `POST https://a.test/${request.query ?? ""}`, request.headers || request.body ? request : {});

/** A gzip stream whose header names a file. A server that undoes no encoding reads the name as part of the form. */
function gzipNamed(name, content) {
  const plain = gzipSync(content);
  plain[3] = 8;
  const body = Buffer.concat([plain.subarray(0, 10), Buffer.from(`${name}\0`), plain.subarray(10)]);
  return { headers: [...form().headers, ["Content-Encoding", "gzip"]], body };
}

const spellings = (name, value) => [
  { query: `?${name}=${value}` },
  { query: `?x=1;${name}=${value.toUpperCase()}` },
  { query: `?[${name}]=${value}` },
  { body: `${name}=${value}` },
  form(`${name}[]=${value}`),
  form(`a=\0\x01&+${name}=${value}`),
  form(`\ufeff${name}=${value}`),
  form(`a=${PADDING}&${name}%00x=${value}`),
  form(`${"+".repeat(20_000)}${name}=${value}`),
  form(`${name}%00${PADDING}=${value}`),
  json(`{"${name}":"${value}"}`),
  json(`{"a":"${PADDING}","${name}":["${value}"]}`),
  multipart(part('name="f"; filename="a.bin"', "\0\x01\x02"), part(`name=${name}`, value)),
  multipart(part(`name=${name.slice(0, 2)}\r\n${name.slice(2)}`, value)),
  multipart(part(`name=${name.slice(0, 2)}\r\n${name.slice(2)}\r\nX: y`, `${value}:`)),
  typed("application/x-url-encoded")(`${name}=${value}`),
  multipart(part(`name="a"; name="${name}"`, value)),
  multipart(part(`name="${name}"\r\nContent-Transfer-Encoding: base64`, btoa(value))),
  typed("application/json; charset=utf-7")(`{"${name}":"+AGQ-elete"}`),
  gzipNamed(`&${name}=${value}&`, "a=1"),
];

Deno.test("a deny on a parameter covers it in every place and spelling", async () => {
  const rules = ["query", "form", "json"].map((place) => ({
    prefix: "a.test",
    when: { [place]: { action: "delete" } },
  }));
  for (const rule of [...rules, { exact: "a.test/?action=delete" }]) {
    const policy = { deny: [rule], allow: [{ prefix: "a.test" }] };
    for (const request of spellings("action", "delete")) {
      assert.equal(await post(policy, request), "deny", JSON.stringify([rule, request]).slice(0, 300));
    }
    const harmless = [
      { query: "?action=list" },
      form("action=list"),
      json('{"action":"list"}'),
      multipart(part("name=a", "delete")),
    ];
    for (const request of harmless) assert.equal(await post(policy, request), "allow", JSON.stringify([rule, request]));
  }
});

Deno.test("a method in any parameter meets a deny on that method, and earns no allow for another", async () => {
  const denying = { deny: [{ prefix: "a.test", methods: ["DELETE"] }], allow: [{ prefix: "a.test" }] };
  for (const request of [...spellings("_method", "delete"), form(".method=delete")]) {
    const about = JSON.stringify(request).slice(0, 200);
    assert.equal(await post(denying, request), "deny", about);
    for (const deny of [[], [{ prefix: "a.test", when: { query: { other: 1 } } }]]) {
      assert.notEqual(await post({ deny, allow: [{ prefix: "a.test", methods: ["POST"] }] }, request), "allow", about);
    }
  }
  const patching = { ...denying, allow: [{ prefix: "a.test", methods: ["POST", "PATCH"] }] };
  const harmless = [
    form("_method=patch"),
    form(`a=${PADDING}&_method=patch`),
    json('{"a":{"_method":"delete"}}'),
    form("method=delete"),
  ];
  for (const request of harmless) {
    for (const policy of [patching, { allow: patching.allow }]) assert.equal(await post(policy, request), "allow");
  }
});

Deno.test("an upload in an odd form of multipart passes, while it names nothing that a rule reads", async () => {
  const policy = { allow: [{ prefix: "a.test", methods: "POST", when: { query: { uploadType: "multipart" } } }] };
  // Google's Python client ends its lines so.
  const upload = (head) => ({
    query: "?uploadType=multipart",
    ...typed('multipart/related; start="<a>"; boundary="==1=="')(`--==1==\n${head}\n\n{"name":"a"}\n--==1==--\n`),
  });
  const heads = ["Content-Type: application/json", "Content-ID: _method", "Content-Disposition: a; name=uploadType"];
  assert.deepEqual(await Promise.all(heads.map((head) => post(policy, upload(head)))), [
    "allow",
    "fallback",
    "fallback",
  ]);
});

Deno.test("an allow fails where the same name says something else in another place", async () => {
  const allow = (when) => ({ allow: [{ prefix: "a.test", when }] });
  for (
    const [policy, good, others] of [
      [allow({ form: { channel: "dev" } }), form("channel=dev"), [{ query: "?channel=general" }, {
        query: "?Channel[x]=dev",
      }]],
      [allow({ json: { "run.dry": true } }), json('{"run":{"dry":true}}'), [{ query: "?run[dry]=0" }, {
        query: "?run[x]=1",
      }]],
      [allow({ query: { user_id: 7 } }), { query: "?user_id=7" }, [
        form("user.id=8"),
        json('{"userId":8}'),
        multipart(part("name=user_id", 8)),
      ]],
      [{ allow: [{ exact: "a.test/?action=list" }] }, { query: "?action=list" }, [form("action=delete")]],
    ]
  ) {
    assert.equal(await post(policy, good), "allow");
    for (const other of others) {
      assert.equal(await post(policy, { ...good, ...other }), "fallback", JSON.stringify(other));
    }
  }
  assert.equal(
    await post(allow({ form: { channel: "dev" } }), { ...form("channel=dev"), query: "?channel=dev" }),
    "allow",
  );
  assert.equal(await post(allow({ form: { channel: "dev" } }), { query: "?channel=dev" }), "fallback");
  assert.equal(await post(allow({ form: { "i[0][p]": "a" } }), form("i[0][p]=a&i[1][p]=b")), "allow");
});

Deno.test("JSON that a framework would ignore earns no allow", async () => {
  const policy = { allow: [{ prefix: "a.test", when: { json: { dry_run: true } } }] };
  const body = '{"dry_run":true}';
  assert.equal(await post(policy, json(body)), "allow");
  for (const request of [form(body), typed("text/plain; x=json")(body), { body }]) {
    assert.equal(await post(policy, request), "fallback");
  }
  assert.equal(await post(policy, { headers: [...json().headers, ["Content_Type", "a/b"]], body }), "guard");
});

Deno.test("a value means what was typed, and a number keeps its digits", async () => {
  for (
    const [value, allowed, alsoDenied, other] of [
      ["+15551234567", '"+15551234567"', ['" 15551234567"', "15551234567"], '"+15551234568"'],
      ["1.10", "1.10", ["1.1"], '"1.1"'],
      [
        "1234567890123456789",
        "1234567890123456789",
        ["1234567890123456789.0e0", '"1234567890123456789 "'],
        "1234567890123456788",
      ],
      ["007", '"007"', [], '"7"'],
      ["0x1F", '"0x1F"', [], "31"],
      ["100", "100.0", ['"1e2"', '"0100"'], "1000"],
      ["True", "true", ['"1"', '"on"'], "false"],
    ]
  ) {
    const matches = async (action, sent) =>
      await post(`${action}: [{ prefix: a.test, when: { json: { v: ${value} } } }]`, json(`{"v":${sent}}`)) === action;
    assert.deepEqual([await matches("allow", allowed), await matches("allow", other)], [true, false], value);
    for (const sent of [allowed, ...alsoDenied]) assert.ok(await matches("deny", sent), `${value} ${sent}`);
    assert.ok(!await matches("deny", other), value);
  }
  const [test] = policyOf(
    "tests: { request: POST https://a.test, expect: deny, headers: { v: 1.10 }, body: { id: 1234567890123456789, to: +1555 } }",
  ).tests;
  assert.deepEqual([test.headers[0], test.body], [["v", "1.10"], '{"id":1234567890123456789,"to":"+1555"}']);
});

Deno.test("query_only keeps other parameters out, and null takes one that is missing", async () => {
  const policy = {
    allow: [{ prefix: "a.test", when: { query_only: ["page", "force"], query: { force: [false, null] } } }],
  };
  const get = (query, options) => ruling(policy, `https://a.test/${query}`, options);
  assert.deepEqual(
    await Promise.all([
      get(""),
      get("?page=2&force=false"),
      get("?force=true"),
      get("?do=delete"),
      get("", json('{"do":1}')),
    ]),
    ["allow", "allow", "fallback", "fallback", "fallback"],
  );
  assert.throws(() => policyOf({ deny: policy.allow }), /agent\.yaml:1: query_only/);
});

Deno.test("a GraphQL deny covers a stored document, and a document in any place", async () => {
  const policy = {
    deny: [{ prefix: "a.test", when: { graphql: { operation: "mutation" } } }],
    allow: [{ prefix: "a.test" }],
  };
  const stored = encodeURIComponent('{"persistedQuery":{"sha256Hash":"ab"}}');
  for (
    const request of [
      { query: `?extensions=${stored}` },
      { query: `?query={a}&extensions=${stored}` },
      { query: "?extensions[persistedQuery][sha256Hash]=ab&query={a}" },
      { query: "?operationName=Drop" },
      { query: "?x=1;query=mutation{drop}" },
      json('{"query":"{a}","extensions":{"persistedQuery":{}}}'),
      json('{"Query":"mutation{drop}"}'),
      form("query=mutation{drop}"),
      multipart(part("name=operations", '{"query":"mutation{drop}"}')),
      typed("application/graphql")("mutation{drop}"),
    ]
  ) assert.equal(await post(policy, request), "deny", JSON.stringify(request));
  for (
    const request of [
      { query: "?query={a}&variables={}" },
      form("query={a}"),
      json('{"id":"1","query":"{a}","variables":null}'),
    ]
  ) {
    assert.equal(await post(policy, request), "allow", JSON.stringify(request));
  }
});

Deno.test("a deny on a path covers the routes that frameworks give it", async () => {
  for (
    const [pattern, paths] of [
      [{ exact: "a.test/refunds" }, ["refunds.json", "refunds.x.y", "refunds%2Ejson/"]],
      [{ prefix: "a.test/refunds.json" }, ["refunds", "refunds.xml"]],
      [{ glob: "a.test/2010-04/{id}/ban" }, ["2010-04/1-bob/ban", "2010-04/+1/ban", "2010-04/1%20/ban"]],
      [{ prefix: "a.test/users/1" }, ["users/01", "users/1x/keys"]],
      [{ glob: "a.test/*/refund.php" }, ["v1/refund.php/x"]],
    ]
  ) {
    for (const path of paths) assert.equal(await ruling({ deny: [pattern] }, `https://a.test/${path}`), "deny", path);
    assert.equal(await ruling({ deny: [pattern] }, "https://a.test/refunds_report"), "fallback");
  }
  assert.equal(await ruling({ allow: [{ exact: "a.test/refunds" }] }, "https://a.test/refunds.json"), "fallback");
});

Deno.test("a denial names the rule that nearly took the request", async () => {
  const policy = policyOf({ allow: [{ name: "our scope", prefix: "registry.example.com/@acme" }] });
  const reasonOf = async (path) => (await decideText(policy, `https://registry.example.com/${path}`)).reason;
  assert.match(await reasonOf("@acme%2ftiny"), /our scope.*%2F/);
  assert.match(await reasonOf("@acme/./tiny"), /our scope/);
  assert.doesNotMatch(await reasonOf("@other%2ftiny"), /our scope/);
});

Deno.test("aliases may be used often, and one without an end gets a sentence", () => {
  const uses = Array.from({ length: 2000 }, (_, at) => `  - { prefix: a.test/${at}, methods: *read }`);
  assert.equal(
    policyOf(["allow:", "  - { prefix: a.test, methods: &read [GET] }", ...uses].join("\n")).rules.all.length,
    2001,
  );
  assert.throws(() => policyOf("mode: enforce\nallow: &a [*a]"), /^Error: agent\.yaml:2: the alias \*a/);
  const laughs = Array.from({ length: 12 }, (_, at) => `  - &a${at + 1} [${Array(9).fill(`*a${at}`)}]`);
  assert.throws(() => policyOf(["private:", "  - &a0 a.test", ...laughs].join("\n")), /agent\.yaml:\d+: the aliases/);
  const [, merged] = policyOf("deny: [&r { prefix: a.test, methods: GET }, { <<: *r, methods: PUT }]").rules.all;
  assert.deepEqual([merged.pattern.host, merged.methods], ["a.test", ["PUT"]]);
});

Deno.test("a body too large to hold passes a rule on the query, unless it sets the same name", async () => {
  const policy = policyOf({ allow: [{ prefix: "a.test", leaks: "allow", when: { query: { type: "upload" } } }] });
  const file = part('name="file"', "x".repeat(33 * 1024 * 1024));
  const codeOf = async (...parts) =>
    (await decideText(policy, "POST https://a.test/?type=upload", multipart(...parts))).code;
  assert.deepEqual([await codeOf(file), await codeOf(file, part('name="type"', "delete"))], ["rule", "unreadable"]);
});
