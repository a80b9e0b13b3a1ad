/**
 * Measures the credential scanner and redaction on the text files in the folders given, and on hostile text:
 * `deno task bench:scan [--list] FOLDER...`. It exits 1 if hostile text is slower than its bound.
 */
import * as fc from "fast-check";
import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { redactedAfresh, spansIn } from "../../src/credentials/redact.ts";
import { ScanStream } from "../../src/credentials/scan_stream.ts";
import { Scanner } from "../../src/credentials/scanner.ts";
import { type HostileText, hostileText, KNOWN_HOSTILE, repeated } from "../../test/support/hostile_text.ts";

const SAMPLE_BYTES = 4_000_000;
const CHUNK_BYTES = 65_536;
const FUZZED_TEXTS = 1500;
/** In MB/s. */
const BOUNDS = { scanner: 50, redaction: 2 };

const scanner = new Scanner([]);

/** The best of several runs, in MB/s. */
function rate(bytes: number, run: () => void, runs: number = 5): number {
  const times = Array.from({ length: runs }, () => {
    const start = performance.now();
    run();
    return performance.now() - start;
  });
  return bytes / Math.min(...times) / 1000;
}

function streamRate(text: string, runs?: number): number {
  const bytes = Buffer.from(text, "latin1");
  return rate(bytes.length, () => {
    const stream = new ScanStream(scanner, () => {});
    for (let at = 0; at < bytes.length; at += CHUNK_BYTES) stream.push(bytes.subarray(at, at + CHUNK_BYTES));
    stream.end();
  }, runs);
}

const redactionRate = (text: string, runs?: number): number =>
  rate(text.length, () => redactedAfresh(text, scanner), runs);

/** Lists the findings, counts what is redacted, and returns a sample of the text. */
function survey(folders: string[], list: boolean): string {
  let [files, total, hidden, values, sample] = [0, 0, 0, 0, ""];
  for (const entry of folders.flatMap((folder) => readdirSync(folder, { recursive: true, withFileTypes: true }))) {
    if (!entry.isFile()) continue;
    const path = join(entry.parentPath, entry.name);
    const bytes = readFileSync(path);
    if (bytes.includes(0)) continue;
    const text = bytes.toString();
    total += text.length;
    if (files++ % 10 === 0 && sample.length < SAMPLE_BYTES) sample += text.slice(0, CHUNK_BYTES);
    for (const { kind, start } of scanner.find(bytes)) console.log(`found: ${kind}, ${path} at ${start}`);
    for (const { start, end } of spansIn(text, scanner).filter(({ shown }) => !shown)) {
      hidden += end - start;
      values++;
      if (!list) continue;
      console.log(`redacted: ${JSON.stringify([text.slice(Math.max(0, start - 30), start), text.slice(start, end)])}`);
    }
  }
  const share = (hidden / total * 100).toFixed(4);
  console.log(`${files} text files, ${(total / 1e6).toFixed(0)} MB; ${values} values redacted, ${share}% of the text`);
  return sample;
}

/** A first look at each finds the slowest, which are then timed at length. */
function slowest(what: keyof typeof BOUNDS, rateOf: typeof streamRate, texts: HostileText[]): boolean {
  const timed = (texts: HostileText[], length: number, runs: number) =>
    texts.map((text) => ({ ...text, rate: rateOf(repeated(text, length), runs) })).sort((a, b) => a.rate - b.rate);
  const worst = timed(timed(texts, 32_768, 2).slice(0, 30), 1_000_000, 3).slice(0, 8);
  for (const { unit, spelling, rate } of worst) {
    console.log(`hostile to the ${what}: ${rate.toFixed(1)} MB/s, ${JSON.stringify(unit)} repeated, ${spelling}`);
  }
  return worst[0].rate >= BOUNDS[what];
}

const folders = Deno.args.filter((word) => word !== "--list");
if (folders.length === 0) {
  console.error("Name one or more folders of source code: deno task bench:scan [--list] FOLDER...");
  Deno.exit(2);
}

const building = performance.now();
scanner.find("");
console.log(`first scanner built in ${(performance.now() - building).toFixed(1)} ms`);

const sample = survey(folders, Deno.args.includes("--list"));
const inputs = {
  "source code": sample,
  "JSON prompt": JSON.stringify({ messages: [{ role: "user", content: sample }] }),
  ...Object.fromEntries(
    (["base64", "hex", "latin1"] as const).map((
      as,
    ) => [`random bytes as ${as}`, randomBytes(SAMPLE_BYTES).toString(as)]),
  ),
};
for (const [name, text] of Object.entries(inputs)) {
  console.log(`${name}: ${streamRate(text).toFixed(0)} MB/s scanned, ${redactionRate(text, 2).toFixed(0)} redacted`);
}

const head = `api.example.com\n/repos/octo/widgets/issues?state=open&per_page=100\nHost: api.example.com
User-Agent: python-requests/2.32.3\nAccept: application/json\nAccept-Encoding: gzip, deflate\nConnection: keep-alive
Content-Type: application/json\nContent-Length: 1234\nX-Request-Id: 123e4567-e89b-12d3-a456-426614174000`;
for (
  const [verb, run] of [["scanned", () => scanner.find(head)], [
    "redacted",
    () => redactedAfresh(head, scanner),
  ]] as const
) {
  const microseconds = 1 / rate(20_000, () => Array.from<unknown, unknown>({ length: 20_000 }, run));
  console.log(`a head of ${head.length} bytes is ${verb} in ${microseconds.toFixed(2)} µs`);
}

const texts = [...KNOWN_HOSTILE, ...await fc.sample(hostileText, { seed: 1, numRuns: FUZZED_TEXTS })];
const within = [slowest("scanner", streamRate, texts), slowest("redaction", redactionRate, texts)];
Deno.exit(within.every(Boolean) ? 0 : 1);
