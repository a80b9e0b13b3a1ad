import * as fc from "fast-check";
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { scrubbed } from "../../src/credentials/echo.ts";
import { Scanner } from "../../src/credentials/scanner.ts";
import { NO_VAULT } from "../../src/credentials/vault.ts";
import { WideStream } from "../../src/credentials/wide_stream.ts";
import { rehearse } from "../../src/decide/rehearse.ts";
import { writtenRequest } from "../../src/request/view.ts";
import { CREDENTIALS } from "../support/credentials.ts";
import { policyOf } from "../support/policy.ts";
import { madeUp } from "../support/secrets.ts";

const valueOf = (kind) => CREDENTIALS.find((credential) => credential.kind === kind).value;
const [GITHUB, GITLAB, ANTHROPIC] = ["GitHub token", "GitLab token", "Anthropic key"].map(valueOf);
const SECRET = { name: "KEY", value: madeUp("real"), placeholder: madeUp("stand-in"), hosts: ["api.example.com"] };
const vault = { secrets: [], scanner: new Scanner([SECRET]) };

const decided = (policy, url, headers = {}, body = "") =>
  rehearse(writtenRequest("POST", url, Object.entries(headers), body, vault), policyOf(policy));
const codeOf = async (...request) => (await decided(...request)).code;
const allowing = (url, more = {}) => ({ allow: [{ prefix: new URL(url).origin, ...more }] });
const JSON_TYPE = { "content-type": "application/json" };

Deno.test("a credential logs in only at its issuer, over TLS, whatever a rule allows", async () => {
  const refresh = ANTHROPIC.replace("api03", "ort01");
  const cases = [
    ["rule", "https://api.anthropic.com/v1/models", { "x-api-key": ANTHROPIC }],
    ["rule", "https://platform.claude.com/v1/oauth/token", JSON_TYPE, JSON.stringify({ refresh_token: refresh })],
    ["rule", "https://ghcr.io/token", { authorization: `Basic ${btoa(`ann:${GITHUB}`)}` }],
    ["rule", `https://api.telegram.org/bot${valueOf("Telegram token")}/sendMessage`],
    ["rule", `https://hooks.slack.com${valueOf("Slack webhook")}`],
    ["rule", "https://registry.example.com/a", { authorization: `Bearer ${valueOf("npm token")}` }],
    ["leak", "http://registry.example.com/a", { authorization: `Bearer ${valueOf("npm token")}` }],
    ["leak", "http://api.anthropic.com/v1/models", { "x-api-key": ANTHROPIC }],
    ["leak", "https://docs.example.com/", { "x-api-key": ANTHROPIC }],
    ["leak", `https://docs.example.com/?access_token=${GITHUB}`],
    ["leak", `https://docs.example.com/bot${valueOf("Telegram token")}/sendMessage`],
  ];
  for (const [code, url, ...rest] of cases) {
    for (const leaks of code === "rule" || rest.length > 0 ? ["deny", "mask"] : ["deny"]) {
      assert.equal(await codeOf(allowing(url, { leaks }), url, ...rest), code, `${url}, ${leaks}`);
    }
  }
});

Deno.test("the line in a denial lets that kind log in at that server, and nothing else", async () => {
  const url = "https://git.example.com:8443/api/v4/user";
  const { reason } = await decided(allowing(url), url, { "private-token": GITLAB });
  const policy = `mode: observe\n${reason.match(/logins: .*/)[0]}`;

  assert.equal(await codeOf(policy, url, { "private-token": GITLAB }), "no_rule");
  assert.equal(await codeOf(policy, url, { "private-token": GITHUB }), "leak");
  assert.equal(await codeOf(policy, url, {}, `see ${GITLAB} `), "leak");
  assert.equal(await codeOf(policy, url.replace(":8443", ""), { "private-token": GITLAB }), "leak");
  assert.equal(await codeOf(policy, url.replace("https", "http"), { "private-token": GITLAB }), "leak");
});

Deno.test("a secret's real value goes only to its own hosts, over TLS, even under leaks: allow", async () => {
  const login = { authorization: `Bearer ${SECRET.value}` };
  for (const leaks of ["deny", "mask", "allow"]) {
    const code = (url, ...rest) => codeOf(allowing(url, { leaks }), url, ...rest);
    assert.equal(await code("https://api.example.com/", login), "rule");
    assert.equal(await code("http://api.example.com/", login), "leak");
    assert.equal(await code("https://other.example.com/", login), "leak");
    assert.equal(await code("https://other.example.com/", {}, SECRET.value), leaks === "mask" ? "rule" : "leak");
  }
});

Deno.test("a call to a known model API is masked by default, and an upload to it is not", async () => {
  const prompt = JSON.stringify({ messages: [{ content: `why is ${valueOf("AWS access key id")} refused?` }] });
  const cases = [
    ["no_rule", "https://api.anthropic.com/v1/messages?beta=true"],
    ["no_rule", "https://chatgpt.com/backend-api/codex/responses"],
    ["no_rule", "https://generativelanguage.googleapis.com/v1beta/models/a:streamGenerateContent"],
    ["no_rule", "https://bedrock-runtime.eu-west-1.amazonaws.com/model/a/converse"],
    ["leak", "https://api.openai.com/v1/files"],
    ["leak", "https://bedrock-runtime.s3.amazonaws.com/model/a/converse"],
    ["leak", "https://example.com/v1/messages"],
  ];
  for (const [code, url] of cases) assert.equal(await codeOf({ mode: "observe" }, url, JSON_TYPE, prompt), code, url);
  assert.equal(await codeOf(allowing(cases[0][1], { leaks: "deny" }), cases[0][1], JSON_TYPE, prompt), "leak");
});

const chunksOf = (bytes, size) =>
  Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) => bytes.subarray(at * size, (at + 1) * size));

Deno.test("a stream in UTF-16 or UTF-32 is masked however it is cut, and nothing else changes", async () => {
  const spellings = [
    (text) => Buffer.from(text, "utf16le"),
    (text) => Buffer.from(text, "utf16le").swap16(),
    (text) => Buffer.from(text.replace(/./g, "$&\0"), "utf16le"),
  ];
  await fc.assert(
    fc.property(fc.constantFrom(...spellings), fc.nat(3000), fc.integer({ min: 1, max: 300 }), (spell, lead, size) => {
      const text = (token) => Buffer.concat([Buffer.alloc(lead, "a "), spell(` it is ${token} here`)]);
      const stream = new WideStream(NO_VAULT.scanner, () => {});
      const sent = Buffer.concat([...chunksOf(text(GITHUB), size).map((chunk) => stream.push(chunk)), stream.end()]);
      assert.ok([0, 1, 2, 3, 4].some((kept) => sent.equals(text(GITHUB.slice(0, kept).padEnd(GITHUB.length, "*")))));
    }),
    { seed: 1, numRuns: 200 },
  );
});

Deno.test("an echo becomes the placeholder in its own spelling, and a cut lets no more than three characters by", async () => {
  const spellings = ["", "a", "ab"].flatMap((lead) =>
    ["latin1", "base64", "base64url", "hex"].map((as) => (value) => Buffer.from(`${lead}${value}!`).toString(as))
  );
  const { withoutFormats } = vault.scanner;
  const wide = (value) => Buffer.from(`\ufeffit is ${value}.`, "utf16le");
  assert.deepEqual(scrubbed(wide(SECRET.value), withoutFormats, true), wide(SECRET.placeholder));
  for (const spell of spellings) {
    const [real, shown] = [SECRET.value, SECRET.placeholder].map((value) => Buffer.from(`"${spell(value)}"`));
    assert.equal(`${scrubbed(real, withoutFormats)}`, `${shown}`);
    const sent = Buffer.concat(await Array.fromAsync(scrubbed(ReadableStream.from(chunksOf(real, 1)), withoutFormats)));
    assert.equal(`${sent.subarray(11)}`, `${shown.subarray(11)}`);
  }
});
