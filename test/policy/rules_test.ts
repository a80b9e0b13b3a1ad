import * as fc from "fast-check";
import assert from "node:assert/strict";
import { decideText, policyOf, ruling } from "../support/policy.ts";

const ALLOWS = [
  [{ prefix: "https://a.test" }, {
    yes: ["https://a.test", "https://A.TEST.:443/x/y?z", "https://a.test//x"],
    no: [
      "https://a.test.b.test/",
      "https://a.test@b.test/",
      "http://a.test/",
      "https://a.test:8443/",
      "https://x.a.test/",
    ],
  }],
  [{ prefix: "a.test/v1" }, {
    yes: ["https://a.test/v1", "https://a.test/v1/", "https://a.test/%761/x"],
    no: ["https://a.test/v10", "https://a.test/V1", "https://a.test/v1%2Fx"],
  }],
  [{ prefix: "a.test/v1/" }, { yes: ["https://a.test/v1/", "https://a.test/v1/x"], no: ["https://a.test/v10"] }],
  [{ exact: "a.test/x?a=1" }, {
    yes: ["https://a.test/x?a=1"],
    no: ["https://a.test/x", "https://a.test/x?a=1&b", "https://a.test/x/?a=1"],
  }],
  [{ exact: "a.test" }, { yes: ["https://a.test/"], no: ["https://a.test/x", "https://a.test/?a"] }],
  [{ glob: "*.a.test/**" }, {
    yes: ["https://x.a.test", "https://x.y.a.test/z"],
    no: ["https://a.test/", "https://b.test/?.a.test/x", "https://xa.test/"],
  }],
  [{ glob: "a.test/repos/*/readme" }, {
    yes: ["https://a.test/repos/x/readme?q", "https://a.test/repos/a%2Fb/readme"],
    no: ["https://a.test/repos/x/delete?y=/readme", "https://a.test/repos/x/y/readme", "https://a.test/repos//readme"],
  }],
  [{ glob: "a.test/**/v*-*.json" }, {
    yes: ["https://a.test/v1-2.json", "https://a.test/x/y/v-.json"],
    no: ["https://a.test/v1.json", "https://a.test/v1-secret;.json"],
  }],
  [{ glob: "a.test/{id}" }, {
    yes: ["https://a.test/7", "https://a.test/deadbee", "https://a.test/123e4567-e89b-12d3-a456-426614174000"],
    no: ["https://a.test/admin", "https://a.test/beef", "https://a.test/7/x"],
  }],
  [{ prefix: "a.test/public" }, {
    yes: ["https://a.test/public/a..b", "https://a.test/public/.well-known", "https://a.test/public/%C3%A9?%zz"],
    no: [
      "/../x",
      "/%2e%2e/x",
      "/..;a/x",
      "/.%2E",
      "/%252e%252e/x",
      "/..%2fx",
      "/a\\b",
      "/%5c",
      "/./x",
      "/%c0%ae%c0%ae/x",
      "/%u002e./x",
      "/%00",
    ]
      .map((rest) => `https://a.test/public${rest}`),
  }],
  [{ prefix: "https://bücher.test/é" }, {
    yes: ["https://xn--bcher-kva.test/%C3%A9", "https://bücher.test/é"],
    no: ["https://bucher.test/%C3%A9"],
  }],
  [{ exact: "a.test/@scope%2Fname" }, {
    yes: ["https://a.test/@scope%2fname", "https://a.test/%40scope%2Fname"],
    no: ["https://a.test/@scope/name"],
  }],
  [{ prefix: "a.test", methods: ["GET"] }, {
    yes: ["https://a.test/"],
    no: ["POST https://a.test/", "wss://a.test/", "https://a.test/?_method=delete"],
  }],
  [{ prefix: "a.test", methods: ["WEBSOCKET"] }, { yes: ["wss://a.test/"], no: ["https://a.test/"] }],
];

const DENIES = [
  [{ prefix: "a.test/admin" }, {
    yes: [
      "https://A.TEST.:8443//Admin/",
      "http://a.test/%61dmin?x=%zz",
      ...[
        "/x/../admin",
        "/admin/../x",
        "/admin;a",
        "/x//../admin",
        "/%2561dmin",
        "/x\\..\\admin",
        "/admin%2Fx",
        "/x/..;/admin",
        "/admin%00",
      ].map((path) => `https://a.test${path}`),
    ],
    no: ["https://a.test/administrator", "https://a.test/x/admin", "https://b.test/admin"],
  }],
  [{ exact: "a.test:8443/x" }, {
    yes: ["http://a.test:8443/X/?any"],
    no: ["https://a.test/x", "https://a.test:8443/x/y"],
  }],
  [{ exact: "a.test/x?do=drop" }, { yes: ["https://a.test/x?a=1&%64o=DROP"], no: ["https://a.test/x?do=list"] }],
  [{ glob: "*.a.test" }, { yes: ["https://x.a.test/any/path"], no: ["https://a.test/"] }],
  [{ glob: "*/**", methods: ["DELETE"] }, {
    yes: ["DELETE https://b.test/x", "POST https://b.test/?_method=DELETE"],
    no: ["https://b.test/x"],
  }],
  [{ glob: "a.test/p/*/hooks" }, { yes: ["https://a.test/p/a%2Fb/hooks"], no: ["https://a.test/p/a/b/hooks"] }],
  [{ prefix: "a.test/p/a%2Fb" }, { yes: ["https://a.test/p/a%2fb/x"], no: ["https://a.test/p/a"] }],
  [{ prefix: "93.184.216.34" }, {
    yes: ["https://0x5db8d822/", "https://[::ffff:93.184.216.34]/"],
    no: ["https://93.184.216.35/"],
  }],
];

for (const [action, table] of [["allow", ALLOWS], ["deny", DENIES]]) {
  for (const [rule, { yes, no }] of table) {
    Deno.test(`${action} ${JSON.stringify(rule)} matches what it should, and no more`, async () => {
      for (const request of yes) assert.equal(await ruling({ [action]: [rule] }, request), action, request);
      for (const request of no) assert.notEqual(await ruling({ [action]: [rule] }, request), action, request);
    });
  }
}

Deno.test("a header that overrides the method or path earns no allow, and does not escape a deny", async () => {
  const allow = { allow: [{ prefix: "a.test", methods: ["POST"] }] };
  const deny = { deny: [{ prefix: "a.test/admin" }, { prefix: "a.test", methods: ["DELETE"] }] };
  for (
    const header of [["X-HTTP-Method-Override", "delete"], ["x_http_method", "DELETE"], ["X-Original-URL", "/admin"]]
  ) {
    assert.equal(await ruling(allow, "POST https://a.test/", { headers: [header] }), "fallback");
    assert.equal(await ruling(deny, "POST https://a.test/", { headers: [header] }), "deny");
  }
});

const word = fc.stringMatching(/^[a-z]{1,6}$/);
const escaped = (text) => [...text].map((char) => `%${char.charCodeAt(0).toString(16)}`).join("");
const respellings = fc.array(
  fc.constantFrom(
    (segment) => segment.toUpperCase(),
    (segment) => segment.replace(/^[a-z]/i, escaped),
    (segment) => `/${segment}`,
    (segment) => `./${segment}`,
    (segment) => `zz/../${segment}`,
    (segment) => `zz/%2E%2e/${segment}`,
    (segment) => `${segment};v=1`,
  ),
  { maxLength: 3 },
);

Deno.test("no respelling of a denied URL is allowed", async () => {
  const origins = fc.constantFrom(
    "https://a.test",
    "http://A.Test.",
    "https://a.test:8443",
    "https://%61.test:443",
    "https://ａ.test",
  );
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.tuple(word, respellings), { minLength: 1, maxLength: 4 }),
      fc.constantFrom("exact", "prefix", "glob"),
      origins,
      fc.constantFrom("", "/", "//", "?a=%zz", "/."),
      async (segments, kind, origin, end) => {
        const policy = {
          mode: "observe",
          allow: [{ glob: "*/**" }],
          deny: [{ [kind]: `a.test/${segments.map(([text]) => text).join("/")}` }],
        };
        const path = segments.map(([text, steps]) => steps.reduce((spelled, step) => step(spelled), text)).join("/");
        assert.equal(await ruling(policy, `${origin}/${path}${end}`), "deny");
      },
    ),
    { seed: 1, numRuns: 1000 },
  );
});

Deno.test("whatever a prefix allows, a browser also reads as below that prefix", async () => {
  const policy = policyOf({ allow: [{ prefix: "a.test/public" }] });
  const piece = fc.constantFrom(
    "/",
    "/",
    ".",
    "..",
    "%2e",
    "%2f",
    "\\",
    ";",
    "a",
    "public",
    "@b.test",
    "?",
    "%",
    "#",
    ":1",
  );
  let allowed = 0;
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom("", "/public", "/public/"),
      fc.array(piece, { maxLength: 8 }),
      async (start, pieces) => {
        const url = `https://a.test${start}${pieces.join("")}`;
        if ((await decideText(policy, url)).decision !== "allow") return;
        allowed++;
        assert.match(new URL(url).href, /^https:\/\/a\.test\/public(?:[/?#]|$)/);
      },
    ),
    { seed: 2, numRuns: 3000 },
  );
  assert.ok(allowed > 300);
});

Deno.test("many globs in one policy match as each one's regular expression does", async () => {
  const segment = fc.constantFrom("a", "b", "ab", "*", "**", "a*", "*b", "a*a*b", "{id}");
  const source = (part) =>
    part === "**" ? "(?:/[^/]+)*" : part === "{id}" ? "/\\d+" : `/(?=[^/])${part.replaceAll("*", "[^/]*")}`;
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.array(segment, { minLength: 1, maxLength: 4 }), { minLength: 1, maxLength: 5 }),
      fc.array(fc.constantFrom("a", "b", "ab", "aab", "7"), { minLength: 1, maxLength: 5 }),
      async (globs, parts) => {
        const path = `/${parts.join("/")}`;
        const expected = globs.some((glob) => new RegExp(`^${glob.map(source).join("")}$`).test(path));
        const allow = globs.map((glob) => ({ glob: `a.test/${glob.join("/")}` }));
        assert.equal(await ruling({ allow }, `https://a.test${path}`), expected ? "allow" : "fallback");
      },
    ),
    { seed: 3, numRuns: 1000 },
  );
});
