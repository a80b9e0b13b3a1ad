/** Measures the credential scanner, and lists what it finds in the folders given: `deno task bench:scan FOLDER...` */
import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ScanStream } from "../../src/credentials/scan_stream.ts";
import { Scanner } from "../../src/credentials/scanner.ts";

const SAMPLE_BYTES = 8_000_000;
const CHUNK_BYTES = 65_536;

function bestMs(run: () => void): number {
  return Math.min(...Array.from({ length: 5 }, () => {
    const start = performance.now();
    run();
    return performance.now() - start;
  }));
}

function report(name: string, text: string): void {
  const bytes = Buffer.from(text, "latin1");
  const rate = (run: () => void): string => (bytes.length / bestMs(run) / 1000).toFixed(0);
  const whole = rate(() => scanner.find(text));
  const streamed = rate(() => {
    const stream = new ScanStream(scanner, () => {});
    for (let at = 0; at < bytes.length; at += CHUNK_BYTES) stream.push(bytes.subarray(at, at + CHUNK_BYTES));
    stream.end();
  });
  console.log(`${name}: ${whole} MB/s whole, ${streamed} MB/s streamed`);
}

if (Deno.args.length === 0) {
  console.error("Name one or more folders of source code: deno task bench:scan FOLDER...");
  Deno.exit(2);
}

const building = performance.now();
const scanner = new Scanner([]);
console.log(`first scanner built in ${(performance.now() - building).toFixed(1)} ms`);

let [files, total, sample] = [0, 0, ""];
for (const entry of Deno.args.flatMap((folder) => readdirSync(folder, { recursive: true, withFileTypes: true }))) {
  if (!entry.isFile()) continue;
  const path = join(entry.parentPath, entry.name);
  const text = readFileSync(path, "latin1");
  if (text.includes("\0")) continue;
  total += text.length;
  if (files++ % 10 === 0 && sample.length < SAMPLE_BYTES) sample += text.slice(0, CHUNK_BYTES);
  for (const { kind, encoding, start } of scanner.find(text)) {
    console.log(`found: ${kind}, ${encoding}, ${path} at ${start}`);
  }
}
console.log(`${files} text files, ${(total / 1e6).toFixed(0)} MB`);

report("source code", sample);
report("JSON prompt", JSON.stringify({ messages: [{ role: "user", content: sample }] }));
for (const encoding of ["base64", "hex", "latin1"] as const) {
  report(`random bytes as ${encoding}`, randomBytes(SAMPLE_BYTES).toString(encoding));
}
for (const unit of ["%67", "sk-", "glpat-", "AKIA", "PRIVATE KEY-----a:"]) {
  report(`hostile, ${unit} repeated`, unit.repeat(200_000 / unit.length));
}

const head = `api.example.com\n/repos/octo/widgets/issues?state=open&per_page=100\nHost: api.example.com
User-Agent: python-requests/2.32.3\nAccept: application/json\nAccept-Encoding: gzip, deflate\nConnection: keep-alive
Content-Type: application/json\nContent-Length: 1234\nX-Request-Id: 123e4567-e89b-12d3-a456-426614174000`;
const headMs = bestMs(() => {
  for (let i = 0; i < 20_000; i++) scanner.find(head);
});
console.log(`a head of ${head.length} bytes: ${(headMs / 20).toFixed(2)} µs`);
