/** Set RUNS and SEED for a longer search. */
import * as fc from "fast-check";
import assert from "node:assert/strict";
import { once } from "node:events";
import { connect } from "node:net";
import { within } from "../../src/http/deadline.ts";
import { RawClient } from "../support/client.ts";
import { PATIENCE_MS } from "../support/command.ts";
import { startInProcess } from "../support/in_process.ts";
import { startRawOrigin } from "../support/origin.ts";
import { allowing, startProxy } from "../support/proxy.ts";
import { bytes, chunk, ok } from "../support/wire.ts";

const SEARCH = { seed: Number(Deno.env.get("SEED") ?? 1), numRuns: Number(Deno.env.get("RUNS") ?? 60) };
const METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "PROPFIND", "QUERY"];

const latin1 = (min, maxLength) =>
  fc.string({ unit: fc.integer({ min, max: 255 }).map((code) => String.fromCharCode(code)), maxLength });
const text = latin1(32, 40).map((value) => value.replaceAll("\x7f", "\t").replace(/^[ \t]+|[ \t]+$/g, ""));
const name = fc.oneof(fc.constantFrom("Set-Cookie", "cookie", "ACCEPT"), fc.stringMatching(/^[xX]-[\w.!-]{0,8}$/));
const fields = (maxLength) =>
  fc.array(fc.tuple(name, text).map((field) => `${field.join(": ")}\r\n`), { maxLength, size: "max" });
const piece = fc.tuple(latin1(0, 20), fc.constantFrom(1, 1, 1, 9000)).map(([part, times]) => `${part}.`.repeat(times));
const cuts = fc.array(fc.nat(1500), { maxLength: 8 });

const message = (start, ...framings) =>
  fc.record({
    start,
    headers: fields(70),
    framing: fc.constantFrom("length", "chunked", ...framings),
    pieces: fc.array(piece, { maxLength: 4 }),
    trailers: fields(3),
  });
const request = message(
  fc.tuple(fc.constantFrom(...METHODS), fc.stringMatching(/^\/[\w/]{0,9}(\?[\w%=&]{0,9})?$/))
    .map(([method, target]) => `${method} ${target} HTTP/1.1`),
  "none",
);
const response = message(
  fc.tuple(fc.constantFrom(200, 201, 304, 404, 599), text).map(([status, reason]) => `HTTP/1.1 ${status} ${reason}`),
);

/** A message's bytes, and what a reader of them should find. */
function spelled({ start, headers, framing, pieces, trailers }, { first = "", bodiless = false } = {}) {
  let body = framing === "none" ? "" : pieces.join("");
  const frame = { length: `content-LENGTH: ${body.length}\r\n`, chunked: "Transfer-Encoding: chunked\r\n", none: "" };
  const head = `${start}\r\n${first}${headers.toSpliced(headers.length / 2, 0, frame[framing]).join("")}\r\n`;
  if (bodiless) body = "";
  if (bodiless || framing !== "chunked") return { wire: head + body, found: [head, body, ""] };
  const last = trailers.join("");
  return { wire: `${head}${pieces.map(chunk).join("")}0\r\n${last}\r\n`, found: [head, body, last] };
}

/** Reads one message without the proxy's own parser. */
async function read(peer, bodiless = false) {
  const head = await peer.until("\r\n\r\n");
  if (bodiless) return [head, "", ""];
  if (!head.includes("\nTransfer-Encoding")) {
    return [head, await peer.take(Number(/LENGTH: (\d+)/.exec(head)?.[1] ?? 0)), ""];
  }
  let body = "", trailers = "";
  for (let size; (size = parseInt(await peer.until("\r\n"), 16));) body += (await peer.take(size + 2)).slice(0, -2);
  for (let line; (line = await peer.until("\r\n")) !== "\r\n";) trailers += line;
  return [head, body, trailers];
}

async function sendCut(send, wire, sizes) {
  for (const size of [...sizes, Infinity]) {
    const part = wire.slice(0, size + 1);
    wire = wire.slice(size + 1);
    if (part) await send(part);
    // Lets the proxy read this part alone.
    if (wire) await new Promise((resolve) => setTimeout(resolve));
  }
}

/** An origin's socket, to read as a client's is read. */
function peerOf(socket) {
  return new RawClient({
    async read(into) {
      while (!socket.readableLength) await once(socket, "readable");
      return socket.read(Math.min(into.length, socket.readableLength)).copy(into);
    },
  });
}

for (const secure of [true, false]) {
  Deno.test(`what arrives equals what was sent, ${secure ? "over TLS" : "in plain text"}`, async () => {
    let arrived, answers;
    await using origin = await startRawOrigin(async (socket) => {
      const peer = peerOf(socket.setNoDelay().on("readable", () => {}));
      for (let found; (found = await read(peer).catch(() => {}));) {
        arrived.push(found);
        const { wire, sizes } = answers.shift();
        await sendCut((part) => socket.write(bytes(part)), wire, sizes);
      }
    }, { secure });
    await using proxy = await startProxy(allowing(origin));
    using client = await proxy.tunnel(origin);
    const exchanges = fc.array(fc.tuple(request, response, cuts), { minLength: 1, maxLength: 4 });

    const property = fc.asyncProperty(exchanges, cuts, async (exchanges, sizes) => {
      const sent = exchanges.map(([asked]) => spelled(asked, { first: `Host: ${origin.authority}\r\n` }));
      const expected = exchanges.map(([asked, answer, sizes]) => {
        const bodiless = asked.start.startsWith("HEAD") || answer.start.startsWith("HTTP/1.1 304");
        return { ...spelled(answer, { bodiless }), bodiless, sizes };
      });
      [arrived, answers] = [[], [...expected]];
      const sending = sendCut((part) => client.send(part), sent.map(({ wire }) => wire).join(""), sizes);
      for (const { found, bodiless } of expected) {
        assert.deepEqual(await within(PATIENCE_MS, read(client, bodiless)), found);
      }
      await sending;
      assert.deepEqual(arrived, sent.map(({ found }) => found));
    });
    await fc.assert(property, { ...SEARCH, endOnFailure: true });
    assert.equal(origin.sockets.length, 1);
  });
}

const SPLINTERS = ["\r\n", "\n", "\r", "\0", " ", ":", "\xff", "0\r\n\r\n", "f".repeat(17), ";a=b", "\r\n\r\n", "-1"];
const LINES = [
  "Transfer-Encoding: chunked",
  "Content-Length: 3",
  "Connection: close",
  "Connection: upgrade\r\nUpgrade: websocket",
  "Expect: 100-continue",
  "Host: elsewhere.test",
  "PRI * HTTP/2.0\r\n\r\nSM\r\n",
  "HTTP/1.1 101 Switching\r\nConnection: upgrade\r\nUpgrade: x\r\n",
  "HTTP/1.1 100 Continue\r\n",
];

/** Some of `samples` in a row, with a few stretches replaced. */
const mutated = (samples) =>
  fc.tuple(
    fc.array(fc.constantFrom(...samples), { minLength: 1, maxLength: 3 }),
    fc.array(
      fc.tuple(
        fc.nat(9999),
        fc.nat(4),
        fc.oneof(latin1(0, 2), fc.constantFrom(...SPLINTERS), fc.constantFrom(...LINES)),
      ),
      { maxLength: 3 },
    ),
  ).map(([messages, edits]) =>
    edits.reduce((wire, [place, removed, added]) => {
      const at = place % wire.length;
      if (LINES.includes(added)) return wire.slice(0, at) + wire.slice(at).replace("\r\n", `\r\n${added}\r\n`);
      return wire.slice(0, at) + added + wire.slice(at + removed);
    }, messages.join(""))
  );

Deno.test("mutated messages cause no crash and no hang, and nothing is forwarded undecided", async () => {
  let reply;
  const forwarded = [];
  await using origin = await startRawOrigin((socket) =>
    socket.once("data", (data) => {
      forwarded.push(data.toString("latin1").split(" HTTP/1.1\r\n")[0]);
      socket.end(bytes(reply));
    })
  );
  const policy = { allow: [{ prefix: "http://origin.test/ok" }], private: ["origin.test"] };
  await using proxy = await startInProcess(policy, {
    names: { "origin.test": ["127.0.0.1"] },
    route: () => origin.port,
  });
  const requests = mutated([
    "GET /ok HTTP/1.1\r\nHost: origin.test\r\n\r\n",
    "GET http://origin.test/ok/old HTTP/1.0\r\nConnection: keep-alive\r\n\r\n",
    "POST /no HTTP/1.1\r\nContent-Length: 20\r\n\r\nGET /no HTTP/1.1\r\n\r\n",
    "PUT /ok/put HTTP/1.1\r\nContent-Length: 5\r\n\r\nhello",
    `POST /ok/post HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n${chunk("hello")}0\r\nA: b\r\n\r\n`,
  ]);
  const responses = mutated([
    ok(),
    "HTTP/1.0 200 OK\r\n\r\nhello",
    "HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n",
    `HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n${chunk("hello")}0\r\nA: b\r\n\r\n`,
  ]);
  // It ends whatever a mutation has left open, and is then no request, so the proxy must close.
  const ending = "\x01".repeat(999);

  const property = fc.asyncProperty(
    requests,
    responses,
    fc.array(fc.nat(60), { maxLength: 2 }),
    async (wire, answer, sizes) => {
      reply = answer;
      const socket = connect(proxy.port, "127.0.0.1").setNoDelay().on("error", () => {}).resume();
      const closed = new Promise((resolve) => socket.on("close", resolve));
      socket.write("CONNECT origin.test:80 HTTP/1.1\r\n\r\n");
      await sendCut((part) => socket.write(bytes(part)), wire + ending, sizes);
      // A length that has grown is a fair reason to wait, until the agent leaves.
      if (/\d{3}|[\da-f]{3};?.*\r\nhello|f{3}/i.test(wire)) socket.end();
      // Under the 30 s after which the proxy would end a hang itself.
      await within(25_000, closed, () => socket.destroy());
      assert.deepEqual(proxy.warnings.filter((warning) => !warning.includes("gave up on TLS")), []);
    },
  );
  await fc.assert(property, { ...SEARCH, numRuns: SEARCH.numRuns * 5, endOnFailure: true });
  await proxy[Symbol.asyncDispose]();

  const allowed = proxy.records.filter(({ decision }) => decision === "allow");
  const decided = new Set(allowed.map(({ method, url }) => `${method} ${url.replace("http://origin.test", "")}`));
  assert.ok(forwarded.length > SEARCH.numRuns);
  assert.deepEqual(forwarded.filter((line) => !decided.has(line) || !line.includes(" /ok")), []);
  assert.deepEqual(proxy.records.filter((record) => !("duration_ms" in record)), []);
});
