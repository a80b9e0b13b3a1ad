import assert from "node:assert/strict";
import { endpointOf } from "../../src/request/endpoint.ts";
import { filePages } from "../../src/traffic/file.ts";
import { timeOf } from "../../src/traffic/time.ts";
import { tempFolder } from "../support/command.ts";

const LINES = [
  '{"method":"GET","url":"https://a.test/é","agent":"a"}',
  '{"method":"post","url":"https://a.test/","body":null}',
];

async function read(text, filter = {}) {
  using folder = tempFolder();
  return (await Array.fromAsync(filePages(folder.write("t.jsonl", text), filter))).flat();
}

Deno.test("a traffic file with a BOM, CRLF or blank lines reads as a clean one", async () => {
  const clean = await read(LINES.join("\n"));
  assert.deepEqual(clean.map(({ method }) => method), ["GET", "POST"]);
  assert.deepEqual(await read(`\ufeff${LINES.join("\r\n\r\n  \r\n")}\r\n`), clean);
  assert.deepEqual(await read(LINES.join("\n"), { agent: "b", since: new Date() }), [clean[1]]);
});

Deno.test("a character is read whole where the file's chunks divide it", async () => {
  const body = "é€😀".repeat(100_000);
  const [record] = await read(JSON.stringify({ method: "POST", url: "https://a.test/", body }));
  assert.ok(record.body === body);
});

Deno.test("a traffic file may hold each kind of note that the proxy writes", async () => {
  const notes = { resent: true, overrides: ["DELETE"], again: { policy_hash: "a", answer: { decision: "allow" } } };
  const [record] = await read(JSON.stringify({ method: "GET", url: "https://a.test/", notes }));
  assert.deepEqual(record.notes, notes);
});

Deno.test("a time is read as Date reads it, whatever came before", () => {
  for (const day of ["2026-01-05", "2026-02-30", "2026-13-01", "0001-01-01"]) {
    for (const minute of ["00:00", "23:59", "23:60", "24:00"]) {
      for (const rest of [":00.000Z", ":59.876Z", ":60.000Z", ":01Z", ":01.234+02:00", ""]) {
        const text = `${day}T${minute}${rest}`;
        assert.equal(timeOf(text), Date.parse(text), text);
      }
    }
  }
});

Deno.test("a bad line is named by its number", async () => {
  for (
    const bad of [
      "{",
      "null",
      '{"url":"https://a.test"}',
      '{"method":"GET","url":"a.test"}',
      '{"method":"GET","url":"https://a.test","decision":"ok"}',
    ]
  ) {
    await assert.rejects(read(`${LINES[0]}\n\n${bad}`), /t\.jsonl:3: /);
  }
});

Deno.test("an endpoint keeps words, drops identifiers, and names tools and operations", () => {
  const named = (url, body) => endpointOf({ method: "POST", url, body: JSON.stringify(body) });
  assert.equal(
    named("https://a.test/v1/payment_methods/cus_Nf3RkX9a1b/42/my-project2?x"),
    "POST a.test/v1/payment_methods/{id}/{id}/my-project2",
  );
  assert.equal(
    named("https://a.test/mcp", { jsonrpc: "2.0", method: "tools/call", params: { name: "search" } }),
    "POST a.test/mcp tools/call search",
  );
  assert.equal(named("https://a.test/g", { query: "mutation { b a }" }), "POST a.test/g mutation a, b");
});
