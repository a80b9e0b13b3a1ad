import { deepStrictEqual as deepEqual, match, ok, rejects, strictEqual as equal } from "node:assert";
import { Buffer } from "node:buffer";
import { constants, gunzipSync, gzipSync } from "node:zlib";
import * as fc from "fast-check";
import { Scanner } from "../../../src/credentials/scanner.ts";
import { searchArchives, withArchivesSearched } from "../../../src/request/archives/body.ts";
import { BodyView } from "../../../src/request/body.ts";
import { archived, multipart, npmPublish } from "../../support/archives.ts";
import { testWith } from "../../support/command.ts";
import { CREDENTIALS } from "../../support/credentials.ts";
import { noise } from "../../support/noise.ts";

const KEY = CREDENTIALS[0].value;
const PADDING = "Text that compresses, so that no key stands in an archive as it is.\n".repeat(20);
const scanner = new Scanner([]);

const held = async (bytes, headers = []) =>
  await searchArchives(new BodyView(Buffer.from(bytes), headers), scanner) ?? { leaks: [] };

/** Throws the first leak or fault. `sent` gathers what was let through before. */
async function streamed(bytes, size, headers = [], sent = []) {
  async function* chunks() {
    for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
  }
  const stop = (cause) => {
    throw cause;
  };
  for await (
    const chunk of withArchivesSearched(chunks(), headers, { scanner, agent: "a", found: stop, failed: stop })
  ) {
    sent.push(chunk);
  }
  return Buffer.concat(sent);
}

function shapes(secret) {
  const files = { "app/README": PADDING, "app/.env": `${PADDING}TOKEN=${secret}\n`, "app/z": PADDING };
  const [tgz, zip] = ["tgz", "zip"].map((format) => archived(format, files));
  const named = '"app/.env"';
  const base64 = tgz.toString("base64");
  return [
    [gzipSync(files["app/.env"]), "an archive"],
    [Buffer.concat([gzipSync(PADDING), gzipSync(files["app/.env"])]), "an archive"],
    [tgz, named],
    [zip, named],
    [archived("streamed zip", files), named],
    [archived("tar", { "a.zip": zip }), `${named} in "a.zip"`],
    [archived("zip", { "lib/a.tgz": tgz }), `${named} in "lib/a.tgz"`],
    [multipart({ first: gzipSync(PADDING), second: zip }), named],
    [npmPublish(tgz), named],
    [npmPublish(zip), named],
    [npmPublish(archived("tar", { "a.tgz": tgz })), named],
    [`{"a":"${base64.replaceAll("/", "\\/").replaceAll("+", "\\u002B")}"}`, named],
    [JSON.stringify({ a: `data:application/gzip;base64,${base64.replace(/.{76}/g, "$&\r\n")}` }), named],
    [`file=${encodeURIComponent(base64)}&b=1`, named],
    [tgz.toString("base64url"), named],
  ].map(([bytes, place]) => [Buffer.from(bytes), place]);
}

testWith(["tar", "zip"], "a credential in an archive is found and named, however the body holds it", async () => {
  for (const [at, [bytes, place]] of shapes(KEY).entries()) {
    deepEqual(scanner.find(bytes), []);
    const { leaks: [leak] } = await held(bytes);
    ok(leak?.within.endsWith(place), `${at}: ${leak?.within}`);
    for (const size of [1, 7, 300, 1e6]) await rejects(streamed(bytes, size), (found) => !deepEqual(found, leak));
  }
});

testWith(["tar", "zip"], "an archive with no credential passes byte for byte", async () => {
  for (const [bytes] of shapes("none")) {
    deepEqual(await held(bytes), { leaks: [] });
    for (const size of [1, 1e6]) deepEqual(await streamed(bytes, size), bytes);
  }
  deepEqual(await streamed(noise(4e6), 65_536), noise(4e6));
});

Deno.test("what is sent before a refusal decodes to no part of the key", async () => {
  const bytes = gzipSync(`${noise(3000).toString("hex")} ${KEY} ${PADDING}`);
  for (const size of [1, 5, 64]) {
    const sent = [];
    await rejects(streamed(bytes, size, [], sent));
    const text = gunzipSync(Buffer.concat(sent), { finishFlush: constants.Z_SYNC_FLUSH }).toString();
    ok(text.length > 5000 && !text.includes(KEY.slice(0, 7)));
  }
});

Deno.test("an archive is read under a Content-Encoding, and between the lines of an upload to S3", async () => {
  const inner = gzipSync(`${PADDING}${KEY}`);
  const pieces = [inner.subarray(0, 40), inner.subarray(40), Buffer.alloc(0)];
  const framed = pieces.flatMap((piece) => [`${piece.length.toString(16)};chunk-signature=ab\r\n`, piece, "\r\n"]);
  const bodies = { gzip: gzipSync(inner), "aws-chunked": Buffer.concat(framed.map((part) => Buffer.from(part))) };
  for (const [encoding, bytes] of Object.entries(bodies)) {
    const headers = [["Content-Encoding", encoding]];
    equal((await held(bytes, headers)).leaks.length, 1);
    await rejects(streamed(bytes, 9, headers), { kind: "GitHub token" });
  }
});

testWith(["zip"], "the search stops at its limits, and says which", async () => {
  const nested = (depth) => depth === 0 ? Buffer.from(PADDING + KEY) : gzipSync(nested(depth - 1));
  equal((await held(nested(4))).leaks.length, 1);
  const bomb = gzipSync(Buffer.concat(Array(40).fill(gzipSync(Buffer.alloc(8 << 20)))));
  const faults = [[nested(5), /4 deep/], [bomb, /256 MiB/], [archived("encrypted zip", { a: PADDING }), /encrypted/]];
  for (const [bytes, message] of faults) {
    match((await held(bytes)).fault.message, message);
    await rejects(streamed(bytes, 100), { message, unsearchable: true });
  }
});

testWith(["tar", "zip"], "a damaged archive gets one answer, held or streamed in any pieces", async () => {
  const damage = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { maxLength: 3 });
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom(...shapes(KEY)),
      damage,
      fc.integer({ min: 3, max: 600 }),
      async ([good], changes, size) => {
        const bytes = Buffer.from(good);
        for (const [at, byte] of changes) bytes[at % bytes.length] = byte;
        const { leaks: [leak], fault } = await held(bytes);
        const refusal = await streamed(bytes, size).then(() => undefined, (cause) => cause);
        equal(refusal?.kind ?? refusal?.message, leak?.kind ?? fault?.message);
      },
    ),
    { seed: 1, numRuns: 400 },
  );
});
