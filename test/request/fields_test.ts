import * as fc from "fast-check";
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { FieldReader, fieldsOf } from "../../src/request/fields.ts";

const wants = (name) => name === "token";
const typed = (type) => type ? [["Content-Type", type]] : [];
const part = (name, value) => `--b\r\nContent-Disposition: form-data; ${name}\r\n\r\n${value}\r\n`;
const LONG = "x".repeat(100_000);
const MULTIPART = "multipart/form-data; boundary=b";

const BODIES = [
  ["application/x-www-form-urlencoded", `a=${LONG}&t%6Fken=a%2Bb+c`, ["a+b c"]],
  ["", "token=1;token=2", ["1", "2"]],
  ["", `token=${LONG}&token=2`, [undefined, "2"]],
  ["text/plain", "token=1", []],
  ["application/json", `{"a":"${LONG}\\"","b":{"token":"inner"},"c":["token"],"t\\u006fken" : "a\\/b"}`, ["a/b"]],
  ["application/json", `{"token":"1","token":{"a":"b"},"token":"${LONG}","d":"token"}`, ["1", undefined]],
  ["text/plain", Buffer.from('\ufeff{"token":"wide"}', "utf16le"), ["wide"]],
  ["application/json", JSON.stringify({ a: '\\"\\\\","token":"0",'.repeat(9), b: "\\", token: "1" }), ["1"]],
  ["text/plain", Buffer.from(JSON.stringify({ a: '","token":"0', token: "1" }), "utf16le"), ["1"]],
  ["application/json", '["token","1"]', []],
  [MULTIPART, `${part('name="file"; filename="token"', LONG)}${part("name=token", "1")}--b--\r\n`, ["1"]],
  [MULTIPART, part("name*=utf-8''t%6Fken", "unclosed"), ["unclosed"]],
  [MULTIPART, `${part('name="a"', 'Content-Disposition: form-data; name="token"\r\n\r\n1')}--b--`, []],
  [MULTIPART, `${part('name="token"', LONG)}--b--`, [undefined]],
];

Deno.test("top-level fields are found in every format, at any size", () => {
  for (const [type, body, values] of BODIES) {
    const found = fieldsOf(Buffer.from(body), typed(type), wants);
    assert.deepEqual(found, values.map((value) => ["token", value]), `${type} ${body.slice(-60)}`);
  }
});

Deno.test("the same fields are found however the body is cut", async () => {
  const property = fc.property(fc.constantFrom(...BODIES), fc.array(fc.nat(40_000)), ([type, body], sizes) => {
    const [bytes, reader, found] = [Buffer.from(body), new FieldReader(typed(type), wants), []];
    let at = 0;
    for (const size of sizes) found.push(...reader.push(bytes.subarray(at, at += size % 3 ? size % 20 : size)));
    found.push(...reader.push(bytes.subarray(at)), ...reader.end());
    assert.deepEqual(found, fieldsOf(bytes, typed(type), wants));
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});
