import * as fc from "fast-check";
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { createHash, generateKeyPairSync } from "node:crypto";
import { isIn } from "../../src/credentials/alphabets.ts";
import { FORMATS, publicPrefix } from "../../src/credentials/formats.ts";
import { masked as maskedBytes } from "../../src/credentials/mask.ts";
import { ScanStream } from "../../src/credentials/scan_stream.ts";
import { Scanner } from "../../src/credentials/scanner.ts";
import { NO_VAULT } from "../../src/credentials/vault.ts";
import { CREDENTIALS } from "../support/credentials.ts";

const valueOf = (kind) => CREDENTIALS.find((credential) => credential.kind === kind).value;
const [TOKEN, KEY_ID, PEM] = ["GitHub token", "AWS access key id", "private key"].map(valueOf);
const reversed = (text) => [...text].reverse().join("");
const KNOWN = [
  { name: "DB", value: 'c0rrect "h%41rse\\n/é', placeholder: "Zk3PqL0sWm8XbT5nRc2Y", hosts: ["db.example.com"] },
  { name: "GH", value: `ghp_${reversed(TOKEN.slice(4))}`, placeholder: `ghp_${TOKEN.slice(5)}Q`, hosts: ["a.example"] },
];
const scanner = new Scanner(KNOWN);
const kinds = (text) => scanner.find(text).map(({ kind }) => kind);

const masked = (text, findings) => maskedBytes(Buffer.from(text, "latin1"), findings).toString("latin1");
const encode = (text, encoding) => Buffer.from(text, "latin1").toString(encoding);
const SPELLINGS = {
  plain: (text) => text,
  json: (text) => JSON.stringify(text).replaceAll("/", "\\/"),
  url: (text) => encodeURIComponent(text),
  form: (text) => `${new URLSearchParams({ text })}`,
  percent: (text) => encode(text, "hex").replace(/../g, "%$&"),
  unicode: (text) => `"${encode(text, "hex").replace(/../g, "\\u00$&")}"`,
  hex: (text) => encode(text, "hex"),
  upperHex: (text) => encode(text, "hex").toUpperCase(),
  base64: (text) => encode(text, "base64"),
  base64url: (text) => encode(text, "base64url"),
  wrapped: (text) => encode(text, "base64").replace(/.{76}/g, "$&\r\n"),
  wrappedInJson: (text) => JSON.stringify(encode(text, "base64").replace(/.{60}/g, "$&\n")),
  base64InUrl: (text) => encodeURIComponent(encode(text, "base64")),
};

function streamed(text, sizes) {
  const findings = [];
  const stream = new ScanStream(scanner, (finding) => findings.push(finding));
  const bytes = Buffer.from(text, "latin1");
  const out = [];
  for (let at = 0, i = 0; at < bytes.length; i++) {
    out.push(stream.push(bytes.subarray(at, at += sizes[i % sizes.length])));
  }
  return { findings, sent: Buffer.concat([...out, stream.end()]).toString("latin1") };
}

Deno.test("every format is found in every spelling, at every alignment, and is gone once masked", () => {
  for (const { kind, value } of [...CREDENTIALS, ...KNOWN.map(({ name, value }) => ({ kind: name, value }))]) {
    for (const [name, spell] of Object.entries(SPELLINGS)) {
      for (const lead of [0, 1, 2, 43, 44, 55, 56]) {
        const text = spell(`${"\n".repeat(lead)}${value} and more`);
        assert.deepEqual(kinds(text), [kind], `${kind}, ${name}, ${lead}`);
        const blank = masked(text, scanner.find(text));
        assert.equal(blank.length, text.length);
        assert.deepEqual(kinds(blank), []);
        if (text.startsWith('"')) JSON.parse(blank);
      }
    }
  }
});

Deno.test("every prefix of every format is found far into a text, where the scanner skips ahead", () => {
  const prose = "Some words, and (a few) more. ".repeat(50);
  const tokens = FORMATS.filter(({ named, ids, after }) => !named && !ids && !after).flatMap((format) => {
    const body = [...TOKEN.slice(4).repeat(99)].filter((unit) => isIn(format.alphabet, unit.charCodeAt(0))).join("");
    return format.prefixes.map((prefix) => ({
      kind: format.kind,
      value: `${prefix}7${body.slice(0, format.min - 1)}`,
    }));
  });
  const apart = [
    { kind: "AWS secret key", value: valueOf("AWS secret key").replace("=", '" : "') },
    { kind: "private key", value: PEM.replace("\n", `\nComment: ${"a b ".repeat(80)}\n\n`) },
  ];
  for (const [index, { kind, value }] of [...tokens, ...CREDENTIALS, ...apart].entries()) {
    for (const [name, spell] of Object.entries(SPELLINGS)) {
      const text = `${prose}${" ".repeat(index % 16)}${spell(` ${value} `)} ${prose}`;
      assert.deepEqual(NO_VAULT.scanner.find(text).map(({ kind }) => kind), [kind], `${value}, ${name}`);
    }
  }
});

Deno.test("a finding has its span, encoding and issuers, also among wide characters", () => {
  assert.deepEqual(scanner.find(`鍵š${KNOWN[1].value}š`), [
    { kind: "GH", secret: KNOWN[1], issuers: ["a.example"], start: 2, end: 42, encoding: "plain" },
  ]);
  assert.equal(scanner.find(TOKEN.replace("h", "%68"))[0].encoding, "percent");
  assert.deepEqual([TOKEN, valueOf("Anthropic key"), "hunter22"].map(publicPrefix), ["ghp_", "sk-ant-api03-", ""]);
});

Deno.test("masked base64 still decodes to the text around the credential", () => {
  const text = SPELLINGS.base64InUrl(`before: ${PEM} :after`);
  assert.match(atob(decodeURIComponent(masked(text, scanner.find(text)))), /^before: [^]*\0{150}[^]* :after$/);
});

Deno.test("a credential is found after any boundary, and when it is cut off", () => {
  for (const lead of ["xxxx", "a%20", "a%253D", "a\\n", "a\\\\n", "/Some/Long/pathWith/mixedCase/", "KEY_", "\x1b[K"]) {
    assert.deepEqual(kinds(lead + TOKEN), ["GitHub token"], lead);
  }
  assert.deepEqual(kinds(TOKEN.slice(0, 26)), ["GitHub token"]);
  assert.deepEqual(kinds(`${TOKEN.slice(0, 26)} `), []);
  assert.deepEqual(kinds(KNOWN[1].value.slice(0, 30)), ["GH"]);
  assert.deepEqual(kinds(`${valueOf("GitLab token")}${KNOWN[1].value}`), ["GH"]);
});

Deno.test("all of a private key's material is masked, however it is laid out", () => {
  const pem = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey
    .export({ type: "sec1", format: "pem", cipher: "aes-128-cbc", passphrase: "pass" });
  for (const key of [pem, PEM, PEM.replace("KEY-----", "KEY BLOCK-----\nVersion: 2\n")]) {
    const lines = key.split("\n");
    const numbered = lines.map((line, at) => `    ${at + 1}\t${line}`).join("\n");
    for (const content of [key, JSON.stringify(key), numbered, lines, key.slice(0, key.indexOf("\n-----END"))]) {
      const text = JSON.stringify({ content, role: "user" });
      const blank = masked(text, scanner.find(text));
      assert.equal(JSON.parse(blank).role, "user");
      for (const line of lines.filter((line) => /^[\w+/=]{8,}$/.test(line))) assert(!blank.includes(line), blank);
    }
  }
});

Deno.test("placeholders, signed URLs, examples and dummies are no findings in any spelling", () => {
  const harmless = [
    ...KNOWN.map(({ placeholder }) => placeholder),
    KNOWN[1].placeholder.slice(0, 30),
    `https://example.com/a?X-Amz-Credential=${KEY_ID}%2F20250101%2Fus-east-1`,
    `https://example.com/a?AWSAccessKeyId=${KEY_ID}&Expires=1`,
    `{"x-amz-credential": "${KEY_ID}/20250101"}`,
    "AKIAIOSFODNN7EXAMPLE aws_secret_access_key = wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY",
    `ghp_${"x".repeat(36)} glpat-put-the-token-in-this-place`,
    `${encode('{"alg":"HS256"}', "base64url")}.${encode('{"sub":"1"}', "base64url")}.${TOKEN.slice(4)}`,
    "123e4567-e89b-12d3-a456-426614174000",
    PEM.replace("MIGH", "EXAMPLE"),
    `${PEM.slice(0, 28)}...\n${PEM.slice(-25)}`,
  ];
  for (const text of harmless) {
    for (const [name, spell] of Object.entries(SPELLINGS)) assert.deepEqual(kinds(spell(text)), [], `${name}: ${text}`);
  }
  const noise = createHash("shake256", { outputLength: 2_000_000 }).update("noise").digest();
  for (const encoding of ["base64", "base64url", "hex", "latin1"]) {
    assert.deepEqual(kinds(noise.toString(encoding)), []);
  }
});

Deno.test("a stream finds the same however it is cut, and changes nothing else", async () => {
  const values = [...CREDENTIALS, ...KNOWN].map(({ value }) => value);
  const piece = fc.oneof(
    fc.constantFrom(...values, KNOWN[1].placeholder),
    fc.tuple(fc.constantFrom(...values), fc.nat(60)).map(([value, length]) => value.slice(0, length)),
    fc.constantFrom(" ", "\n", "\n\n\n\n\n", "%", "\\", "\\u00", "%4", "AWSAccessKeyId=", '"'),
    fc.string(),
  );
  const part = fc.tuple(fc.array(piece, { maxLength: 5 }), fc.constantFrom(...Object.values(SPELLINGS)))
    .map(([pieces, spell]) => spell(pieces.join("")));
  const sizes = fc.array(fc.integer({ min: 1, max: 90 }), { minLength: 1 });
  await fc.assert(
    fc.property(fc.array(part, { maxLength: 4 }), sizes, (parts, sizes) => {
      const text = parts.join("");
      const { findings, sent } = streamed(text, sizes);
      assert.deepEqual(findings, scanner.find(text));
      const outside = (text) =>
        findings.reduceRight((rest, { start, end }) => rest.slice(0, start) + rest.slice(end), text);
      assert.equal(outside(sent), outside(text));
    }),
    { seed: 5, numRuns: 1500 },
  );
});

Deno.test("a stream releases no more than the public prefix, a byte at a time", () => {
  for (const { value } of [...CREDENTIALS, ...KNOWN]) {
    for (const [name, spell] of Object.entries(SPELLINGS)) {
      const text = spell(` ${value} `);
      const { findings: [finding], sent } = streamed(text, [1]);
      const width = { percent: 3, unicode: 6, hex: 2, upperHex: 2 }[name] ??
        (finding.encoding === "base64" ? 4 / 3 : 1);
      const from = finding.start + Math.floor((publicPrefix(value).length || 3) * width);
      assert.equal(sent.slice(from), masked(text, [finding]).slice(from), `${name}: ${value}`);
      if (text.startsWith('"')) JSON.parse(sent);
    }
  }
});

Deno.test("a stream holds nothing after ordinary text, and a bounded tail after any", () => {
  const stream = new ScanStream(scanner, () => {});
  for (const text of ["one", "half", "x".repeat(5000), "100%", "a secret", "ask", "-----", "\n".repeat(99), "ghp_"]) {
    const chunk = Buffer.from(text);
    assert.equal(stream.push(chunk), chunk);
    assert.equal(stream.held, 0);
  }
  for (const start of [TOKEN, PEM.slice(0, 90), encode(TOKEN, "base64").slice(0, 20)]) {
    for (const filler of ["a", "\n", " "]) {
      stream.end();
      assert.equal(stream.push(Buffer.from(start + filler.repeat(20_000))).length, start.length + 20_000);
    }
  }
});

Deno.test("a stream stops when its listener throws, and starts afresh after an end", () => {
  const stream = new ScanStream(scanner, ({ kind }) => assert.fail(kind));
  assert.equal(`${stream.push(Buffer.from(TOKEN.slice(0, 10)))}`, "ghp_");
  assert.equal(stream.held, 6);
  assert.equal(`${stream.end()}`, TOKEN.slice(4, 10));
  assert.equal(`${stream.push(Buffer.from(`${TOKEN.slice(10)} `))}`, `${TOKEN.slice(10)} `);
  assert.throws(() => stream.push(Buffer.from(`${TOKEN} `)), /GitHub token/);
});
