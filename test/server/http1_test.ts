import assert from "node:assert/strict";
import { once } from "node:events";
import { PassThrough } from "node:stream";
import { advanceClock } from "../../src/http/deadline.ts";
import { MessageReader } from "../../src/http/reader.ts";
import { head } from "../support/client.ts";
import { startInProcess } from "../support/in_process.ts";
import { allowing } from "../support/proxy.ts";
import { ok, startScripted } from "../support/wire.ts";

const KIB = 1024, MIB = 1024 * KIB;

/** A client of a proxy whose judge, which reads the whole body and allows it, gets the path /held. */
async function setUp(answer = (path, socket) => socket.write(ok(path.slice(0, 20))), verdict = () => {}) {
  const stack = new AsyncDisposableStack();
  const origin = stack.use(await startScripted(answer));
  const judge = {
    async decide(request) {
      await request.body();
      await verdict();
      return { decision: "allow", decided_by: "judge", code: "judge", reason: "scripted" };
    },
  };
  const policy = { ...allowing(origin), allow: [{ prefix: `${origin.url}/ok` }], instructions: "Anything." };
  const proxy = stack.use(await startInProcess(policy, { judge }));
  const connect = async () => stack.use(await proxy.connect());
  const line = (start, ...fields) => head(start.replace(" ", ` ${origin.url}`), `Host: ${origin.authority}`, ...fields);
  return { origin, proxy, connect, line, client: await connect(), [Symbol.asyncDispose]: () => stack.disposeAsync() };
}

/** Runs the clock a second at a time until `work` settles, and says how many seconds that took. */
async function clocked(work) {
  let seconds = 0;
  const timer = setInterval(() => advanceClock(1000, seconds++), 2);
  return { ...await work.finally(() => clearInterval(timer)), seconds };
}

Deno.test("a head of 64 KiB passes and one byte more is refused, however it is made up", async () => {
  await using wire = await setUp();
  const shapes = [
    (pad) => wire.line("GET /ok", `A: ${pad}`),
    (pad) => wire.line(`GET /ok?${pad}`),
    (pad) => wire.line("GET /ok", ...Array(10_000).fill("A: b"), `A: ${pad}`),
  ];
  for (const shape of shapes) {
    const client = await wire.connect();
    const sized = (size) => shape("x".repeat(size - shape("").length));
    for (const _ of [1, 2]) assert.equal((await client.ask(sized(64 * KIB))).status, 200);
    const { status, body } = await client.ask(sized(64 * KIB + 1));
    assert.deepEqual([status, /larger than 64 KiB/.test(body), await client.rest()], [431, true, ""]);
  }
});

Deno.test("a head that never ends is refused as it grows", async () => {
  await using wire = await setUp();
  for (const filler of ["A: b\r\n", "A:\r\n", "x"]) {
    const client = await wire.connect();
    assert.equal((await client.ask(`GET / HTTP/1.1\r\n${filler.repeat(70 * KIB)}`)).status, 431);
  }
});

Deno.test("a head gets 30 s", async () => {
  await using wire = await setUp();
  await wire.client.ask(`${wire.line("GET /ok")}GET / HT`);
  const { status, body, seconds } = await clocked(wire.client.response());
  assert.deepEqual([status, /more than 30 s/.test(body), seconds >= 29], [408, true, true]);
});

Deno.test("128 pipelined requests are answered in order, and more are refused", async () => {
  await using wire = await setUp();
  const paths = Array.from({ length: 129 }, (_, i) => `/ok/${i}`);
  await wire.client.send(paths.map((path) => wire.line(`GET ${path}`)).join(""));
  for (const path of paths.slice(0, -1)) assert.equal((await wire.client.response()).body, path);
  const { status, body } = await wire.client.response();
  assert.deepEqual([status, /more than 128 are pipelined/.test(body)], [429, true]);
});

Deno.test("a held body may have 32 MiB and no more", async () => {
  await using wire = await setUp();
  const { client, line } = wire;
  const chunked = (size) =>
    `${line("PUT /held", "Transfer-Encoding: chunked")}${size.toString(16)}\r\n${"x".repeat(size)}\r\n0\r\n\r\n`;
  assert.match((await client.ask(chunked(32 * MIB + 1))).body, /larger than 32 MiB/);
  const declared = await client.ask(line("PUT /held", `Content-Length: ${32 * MIB + 1}`, "Expect: 100-continue"));
  assert.match(declared.body, /larger than 32 MiB/);
  assert.deepEqual(wire.origin.sockets, []);
  assert.equal((await (await wire.connect()).ask(chunked(32 * MIB))).status, 200);
});

Deno.test("a held body may be silent for 10 s", async () => {
  await using wire = await setUp();
  await wire.client.send(wire.line("PUT /held", "Content-Length: 9", "Expect: 100-continue"));
  await wire.client.head();
  const { status, body, seconds } = await clocked(wire.client.ask("half"));
  assert.deepEqual([status, /silent for 10 s/.test(body), seconds >= 9, wire.origin.sockets], [403, true, true, []]);
});

Deno.test("an origin gets 15 minutes for its head, and no limit for its body", async () => {
  let asked = Promise.withResolvers();
  await using wire = await setUp((_, socket) => asked.resolve(socket));
  const { client, line } = wire;
  await client.send(line("GET /ok"));
  const socket = await asked.promise;
  advanceClock(14 * 60_000);
  socket.write(ok("slow").slice(0, -2));
  await client.until("sl");
  advanceClock(2 * 60 * 60_000);
  socket.write("ow");
  await client.until("ow");

  asked = Promise.withResolvers();
  await client.send(line("GET /ok"));
  await asked.promise;
  advanceClock(15 * 60_000 + 1);
  const { status, body } = await client.response();
  assert.deepEqual([status, /did not answer in time/.test(body)], [504, true]);
});

Deno.test("an idle connection to an origin is left before the origin's own limit", async () => {
  await using wire = await setUp((_, socket) => socket.write(ok().replace("\r\n", "\r\nKeep-Alive: timeout=5\r\n")));
  await wire.client.ask(wire.line("GET /ok"));
  advanceClock(4_001);
  await once(wire.origin.sockets[0], "close");
  assert.equal((await wire.client.ask(wire.line("POST /ok"))).status, 200);
});

Deno.test("a request that could be read in two ways gets 400, and nothing is forwarded", async () => {
  await using wire = await setUp();
  const post = (...fields) => `${wire.line("POST /ok", ...fields)}0\r\n\r\n`;
  const requests = [
    post("Content-Length: 5", "Transfer-Encoding: chunked"),
    post("Transfer-Encoding: chunked", "Content-Length: 5"),
    post("Transfer-Encoding:", "Content-Length: 5"),
    post("Transfer-Encoding: gzip, chunked"),
    post("Transfer-Encoding: identity"),
    `${wire.line("POST /ok", "Connection: upgrade", "Upgrade: h2c", "Transfer-Encoding: chunked")}zz\r\n`,
    post("Content-Length: 5", "Content-Length: 5"),
    post("Content-Length: +5"),
    post("Content-Length : 5"),
    post("A: b\nContent-Length: 5"),
    post("A: b\rc"),
    post("A: b\0c"),
    post("A: b", " folded"),
    post("Transfer-Encoding: chunked").replace("HTTP/1.1", "HTTP/1.0"),
    post().replace(" HTTP/1.1", ""),
    post().replace("HTTP/1.1", "HTTP/2.0"),
    post().replace("POST", "ANNOUNCE").replace("HTTP/1.1", "RTSP/1.0"),
  ];
  for (const request of requests) {
    const client = await wire.connect();
    assert.deepEqual([(await client.ask(request)).status, await client.rest()], [400, ""], request);
  }
  assert.deepEqual(wire.origin.sockets, []);
  assert.deepEqual(wire.proxy.records.map(({ decision }) => decision), requests.map(() => "deny"));
});

Deno.test("a target is forwarded and logged byte for byte", async () => {
  await using wire = await setUp();
  for (const target of ["/ok/@scope%2fname", "/ok/projects/a%2Fb", "/ok?q=%zz", "/ok?a=%9c", "/ok?", "/ok?a={|}"]) {
    await wire.client.ask(wire.line(`GET ${target}`));
    assert.ok(wire.origin.received.endsWith(head(`GET ${target}`, `Host: ${wire.origin.authority}`)), target);
    assert.equal(wire.proxy.records.at(-1).url, wire.origin.url + target);
  }
});

Deno.test("headers that are meant for one hop stop there, and so does an upgrade to anything but WebSocket", async () => {
  await using wire = await setUp((_, socket) => socket.write(ok().replace("\r\n", "\r\nConnection: X\r\nX: 1\r\n")));
  const hop = [
    "Proxy-Authorization: Basic eDp5",
    "Connection: Upgrade, x-hop, content-length",
    "X-Hop: 1",
    "Upgrade: h2c",
  ];
  const kept = ["X-MiXed: 1", "x-mixed: 2", "Accept-Encoding: identity", "Content-Length: 2"];
  await wire.client.send(`${wire.line("PUT /ok", ...hop, ...kept)}\r\n`.repeat(2));
  assert.equal(await wire.client.take(2 * ok().length), ok().repeat(2));
  assert.equal(wire.origin.received, `${head("PUT /ok", `Host: ${wire.origin.authority}`, ...kept)}\r\n`.repeat(2));
});

Deno.test("an upload may take any time, but not stand still for 15 minutes", async () => {
  await using wire = await setUp(() => {});
  const arrived = async (text) => {
    while (!wire.origin.received.endsWith(text)) await once(wire.origin.sockets[0], "data");
  };
  await wire.client.send(wire.line("PUT /ok", "Content-Length: 99", "Expect: 100-continue"));
  await Promise.all([wire.client.head(), once(wire.origin.server, "connection")]);
  for (const piece of ["one", "two", "three"]) {
    await wire.client.send(piece);
    await arrived(piece);
    advanceClock(14 * 60_000);
  }
  advanceClock(2 * 60_000);
  assert.equal((await wire.client.response()).status, 504);
});

Deno.test("a connection whose origin left an upload unread is not used again", async () => {
  await using wire = await setUp((_, socket) => socket.pause().write(ok()));
  await wire.client.ask(wire.line("PUT /held", `Content-Length: ${8 * MIB}`) + "x".repeat(8 * MIB));
  await wire.client.ask(wire.line("GET /ok"));
  assert.equal(wire.origin.sockets.length, 2);
});

Deno.test("pipelined bodies wait in the network, not in memory", async () => {
  const socket = new PassThrough();
  const reader = new MessageReader(socket, "REQUEST");
  const request = head("PUT /", `Content-Length: ${100 * KIB}`) + "x".repeat(100 * KIB);
  const paused = once(socket, "pause");
  for (let i = 0; i < 100; i++) socket.write(request);
  await paused;
  assert.ok(socket.writableLength > 90 * request.length);
  for (let i = 0; i < 100; i++) assert.equal((await reader.next(Infinity)).body.length, 100 * KIB);
  socket.destroy();
});

Deno.test("a body streams after a head that offers an upgrade, even if its answer comes first", async () => {
  await using wire = await setUp();
  const offer = ["Connection: upgrade", "Upgrade: h2c", "Expect: 100-continue"];
  await wire.client.send(wire.line("PUT /held", ...offer, `Content-Length: ${MIB}`));
  await wire.client.head();
  assert.equal((await wire.client.ask("x".repeat(MIB))).status, 200);

  const early = await wire.connect();
  await early.ask(wire.line("PUT /ok", ...offer.slice(0, 2), "Content-Length: 2"));
  assert.equal((await early.ask(`\r\n${wire.line("GET /ok/next")}`)).body, "/ok/next");
});

Deno.test("a request that a stop cuts off is blamed on neither the agent nor the origin", async () => {
  const asked = Promise.withResolvers();
  await using wire = await setUp(asked.resolve);
  await wire.client.send(wire.line("GET /ok"));
  await asked.promise;

  await wire.proxy[Symbol.asyncDispose]();

  assert.deepEqual(wire.proxy.records.map(({ status, error }) => [status, error]), [[null, "the proxy stopped"]]);
});
