import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import zlib from "node:zlib";
import { Scanner } from "../../src/credentials/scanner.ts";
import { NO_VAULT } from "../../src/credentials/vault.ts";
import { BodyView, keptBody } from "../../src/request/body.ts";

const { scanner } = NO_VAULT;
const WORDS = "delete all the customers, señor";
const noise = (size) => createHash("shake256", { outputLength: size }).digest();
const shown = (bytes, headers = {}) => new BodyView(Buffer.from(bytes), Object.entries(headers)).shown(scanner);

Deno.test("the judge reads through encodings, charsets and escapes", () => {
  const spellings = [
    [zlib.gzipSync(WORDS), { "Content-Encoding": "GZIP" }],
    [zlib.deflateSync(WORDS), { "Content-Encoding": "deflate" }],
    [zlib.deflateRawSync(WORDS), { "Content-Encoding": "deflate" }],
    [zlib.brotliCompressSync(zlib.zstdCompressSync(WORDS)), { "Content-Encoding": "zstd, br" }],
    [Buffer.from(WORDS, "utf16le"), { "Content-Type": "text/plain; charset=utf-16le" }],
    [Buffer.from(`\ufeff${WORDS}`, "utf16le").swap16(), {}],
    [Buffer.from(WORDS, "latin1"), { "Content-Type": "text/plain; charset=ISO-8859-1" }],
    [WORDS, { "Content-Type": "image/png" }],
    [`{"a":"${WORDS.replace(/./g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`)}"}`, {}],
    [`a=${new URLSearchParams({ "": WORDS }).toString().slice(1).replace("d", "%64")}`, {}],
    [Buffer.concat([noise(3000), Buffer.from(WORDS), noise(3000)]), {}],
  ];
  for (const [bytes, headers] of spellings) {
    assert.ok(shown(bytes, headers).includes(WORDS), JSON.stringify(headers) + shown(bytes, headers));
  }
});

Deno.test("a false charset, NULs or stray bytes do not hide text", () => {
  assert.match(shown(WORDS, { "Content-Type": "text/plain; charset=utf-16" }), /delete all the customers/);
  assert.match(shown(Buffer.from(WORDS, "utf16le")), /delete all the customers/);
  assert.match(shown(Buffer.from("delete all\xff the\xff customers", "latin1")), /delete all.*customers/);
});

Deno.test("undoing escapes leaves JSON and forms meaning the same", () => {
  const json = String.raw`{"a":"\u0022,\"b\":\u005c\\u0041\/\ud83e\udd80\u0000"}`;
  assert.deepEqual(JSON.parse(shown(json)), JSON.parse(json));
  assert.equal(shown("a=x%26admin%3D1+%41%2B%ff"), "a=x%26admin%3D1 A%2B%ff");
});

Deno.test("binary content and binary parts are described, and all the text around them is shown", () => {
  assert.equal(shown(noise(5000), { "Content-Type": "image/png" }), "[binary content, image/png, 5000 bytes]");
  const body = Buffer.concat([
    Buffer.from('before\r\n--B\r\nContent-Disposition: form-data; name="note"\r\n\r\nhello\r\n--B\r\n'),
    Buffer.from('Content-Disposition: form-data; name="f"; filename="a.png"\r\nContent-Type: image/png\r\n\r\n'),
    noise(5000),
    Buffer.from("\r\n--B--\r\nafter"),
  ]);
  assert.match(
    shown(body, { "Content-Type": "multipart/form-data; boundary=B" }),
    /^before.*"note".*hello.*"a\.png".*\[binary content, image\/png, 5000 bytes\]\r\n--B--\r\nafter$/s,
  );
});

/** A frame that asks for a window of 2 ** `log` bytes, and holds "a" as its one raw block (RFC 8878). */
const zstdWithWindow = (log) => Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, (log - 10) << 3, 9, 0, 0, 0x61]);

Deno.test("a zstd body may have a window of 8 MiB, and the refusal of a larger one says so", () => {
  const headers = { "Content-Encoding": "zstd" };

  assert.equal(shown(zstdWithWindow(23), headers), "a");
  assert.throws(() => shown(zstdWithWindow(24), headers), /a window of up to 8 MiB/);
});

Deno.test("what cannot be decoded in full is unreadable", () => {
  const unreadable = [
    [WORDS, { "Content-Encoding": "compress" }, /not gzip/],
    [WORDS, { "Content-Encoding": "gzip" }, /not valid gzip/],
    [
      Buffer.concat([zlib.deflateSync("harmless"), Buffer.from(WORDS)]),
      { "Content-Encoding": "deflate" },
      /more after/,
    ],
    [zlib.zstdCompressSync(Buffer.alloc(50e6)), { "Content-Encoding": "zstd" }, /expands to more than 32 MiB/],
    [WORDS, { "Content-Type": "text/plain; charset=ibm037" }, /charset/],
  ];
  for (const [bytes, headers, message] of unreadable) assert.throws(() => shown(bytes, headers), message);
});

Deno.test("a record keeps all that the judge saw, and otherwise the opening", () => {
  const text = noise(40_000).toString("hex").replace(/(...)./g, "$1 ");
  const view = new BodyView(zlib.gzipSync(text), [["Content-Encoding", "gzip"]]);

  assert.deepEqual(keptBody(view, true, scanner), { body: text, body_partial: false });
  assert.deepEqual(keptBody(view, false, scanner), { body: text.slice(0, 16 * 1024), body_partial: true });
});

Deno.test("an opening that was kept before is not taken for one with other bytes, type, encoding or secrets", () => {
  const own = new Scanner([]);
  const kept = (text, headers = []) => keptBody(new BodyView(Buffer.from(text), headers), false, own).body;
  const long = (start) => start + " word".repeat(5000);

  for (const _round of [1, 2]) {
    assert.ok(kept(long("a%41 one")).startsWith("a%41 one word"));
    assert.ok(kept(long("a%41 two")).startsWith("a%41 two word"));
    assert.ok(kept(long("a%41 one"), [["Content-Type", "application/x-www-form-urlencoded"]]).startsWith("aA one"));
    assert.match(kept(long("a%41 one"), [["Content-Encoding", "gzip"]]), /^\[not shown/);
  }
  assert.ok(kept(long("correct-horse-battery")).includes("correct-horse-battery"));
  own.know([{ name: "HORSE", value: "correct-horse-battery", placeholder: "", hosts: [] }]);
  assert.ok(!kept(long("correct-horse-battery")).includes("correct-horse-battery"));
});
