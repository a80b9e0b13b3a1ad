import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { once } from "node:events";
import http2 from "node:http2";
import net from "node:net";
import tls from "node:tls";
import { withDeferredEnd } from "../../src/http/http2.ts";
import { withBackpressure } from "../../src/http/sockets.ts";
import { testAuthority } from "../support/certificates.ts";
import { head } from "../support/client.ts";
import { eventually, run, testWith } from "../support/command.ts";
import { startModel } from "../support/model.ts";
import { listening, startOrigin } from "../support/origin.ts";
import { allowing, startProxy } from "../support/proxy.ts";

function startHttp2Origin(serve, { secure = true } = {}) {
  const server = secure ? http2.createSecureServer(testAuthority().mint("localhost")) : http2.createServer();
  server.on("session", withDeferredEnd);
  server.on("stream", (stream, headers) => serve(stream.on("error", () => {}), headers)).on("sessionError", () => {});
  return listening(server, { scheme: secure ? "https" : "http" });
}

async function tunnelTo(proxy, origin) {
  const socket = net.connect(proxy.port, "127.0.0.1").on("error", () => {});
  socket.write(head(`CONNECT ${origin.authority}`));
  await once(socket, "data");
  return socket;
}

async function sessionWith(proxy, origin) {
  let socket = await tunnelTo(proxy, origin);
  if (origin.url.startsWith("https")) {
    socket = tls.connect({ socket, servername: "localhost", ca: proxy.caPem, ALPNProtocols: ["h2"] });
    await once(socket, "secureConnect");
  }
  const session = withDeferredEnd(http2.connect(origin.url, { createConnection: () => socket }));
  return Object.assign(session, { [Symbol.dispose]: () => session.destroy() });
}

/** All that comes back on a stream, once it has closed. */
function collected(stream) {
  const got = { body: "" };
  stream.on("response", (headers, flags) => Object.assign(got, { headers, endedWithHead: Boolean(flags & 1) }));
  stream.on("data", (data) => got.body += data).on("trailers", (trailers) => got.trailers = trailers).on(
    "error",
    () => {},
  );
  return new Promise((resolve) => stream.on("close", () => resolve({ ...got, reset: stream.rstCode })));
}

for (const secure of [true, false]) {
  Deno.test(`an allowed call streams both ways, with trailers, ${secure ? "over TLS" : "in plain"}`, async () => {
    await using origin = await startHttp2Origin((stream) => {
      let sum;
      stream.respond({ ":status": 200, "set-cookie": ["a=1", "b=2"] }, { waitForTrailers: true });
      stream.on("trailers", (trailers) => sum = trailers.sum).on(
        "wantTrailers",
        () => stream.sendTrailers({ "grpc-status": "0", sum }),
      );
      stream.pipe(stream);
    }, { secure });
    await using proxy = await startProxy(allowing(origin));
    using session = await sessionWith(proxy, origin);

    const call = session.request({ ":method": "POST", ":path": "/echo", te: "trailers" }, { waitForTrailers: true });
    const result = collected(call.on("wantTrailers", () => call.sendTrailers({ sum: "7" })));
    call.write("one");
    await once(call, "data");
    call.end("x".repeat(3_000_000));

    const { headers, body, trailers } = await result;
    assert.deepEqual([headers["set-cookie"], body.length, trailers["grpc-status"], trailers.sum], [
      ["a=1", "b=2"],
      3_000_003,
      "0",
      "7",
    ]);
    assert.equal((await proxy.decisions(1))[0].url, `${origin.url}/echo`);
  });
}

Deno.test("a response of only a head stays one, a broken one stays broken, and a cancel reaches the origin", async () => {
  const cancelled = Promise.withResolvers();
  await using origin = await startHttp2Origin((stream, { ":path": path }) => {
    stream.respond({ ":status": 200, "grpc-status": "5" }, { endStream: path === "/head" });
    if (path === "/broken") stream.write("part", () => stream.destroy(new Error("died")));
    if (path === "/endless") stream.on("close", cancelled.resolve).write("tick");
  });
  await using proxy = await startProxy(allowing(origin));
  using session = await sessionWith(proxy, origin);

  assert.equal((await collected(session.request({ ":path": "/head" }))).endedWithHead, true);
  assert.notEqual((await collected(session.request({ ":path": "/broken" }))).reset, 0);
  const endless = session.request({ ":path": "/endless" });
  await once(endless, "data");
  endless.close(http2.constants.NGHTTP2_CANCEL);
  await cancelled.promise;
  assert.equal(origin.sockets.length, 1);
});

Deno.test("HTTP/2 meets the same decisions, and reaches an HTTP/1.1 origin with its cookies joined", async () => {
  await using origin = await startOrigin();
  await using model = await startModel(({ body }) => body === "fine" ? "ALLOW" : "DENY");
  await using proxy = await startProxy({
    instructions: "Be good.",
    allow: [{ prefix: `${origin.url}/open` }],
    deny: [{ prefix: origin.url, methods: ["DELETE"] }],
    private: ["localhost"],
  }, { env: model.env });
  using session = await sessionWith(proxy, origin);
  const statusOf = async (headers, body) =>
    (await collected(session.request({ ":method": "POST", ...headers }, { endStream: false }).end(body)))
      .headers[":status"];

  assert.equal(await statusOf({ ":path": "/open", cookie: ["a=1", "b=2"] }, "streamed"), 200);
  assert.equal(await statusOf({}, "fine"), 200);
  assert.equal(await statusOf({}, "not fine"), 403);
  assert.equal(await statusOf({ ":path": "/open", ":method": "DELETE" }), 403);
  assert.equal(await statusOf({ ":path": "/open", ":method": "delete" }), 400);
  assert.equal(await statusOf({ ":path": "/open", ":authority": "other.test" }), 403);

  assert.deepEqual(origin.requests.map(({ headers, body }) => [headers.cookie, `${body}`]), [["a=1; b=2", "streamed"], [
    undefined,
    "fine",
  ]]);
});

Deno.test("an upload that the agent cancels never reaches the origin as a whole one", async () => {
  const arrived = Promise.withResolvers();
  await using origin = await startOrigin();
  origin.server.on("request", (request) => arrived.resolve(request));
  await using proxy = await startProxy(allowing(origin));
  using session = await sessionWith(proxy, origin);
  const call = session.request({ ":method": "POST" }).on("error", () => {});
  call.write("half");
  const request = await arrived.promise;

  call.destroy(new Error("cancelled"));

  await new Promise((closed) => request.on("close", closed));
  assert.equal(request.complete, false);
});

Deno.test("an HTTP/1.1 agent reaches an origin that speaks only HTTP/2", async () => {
  await using origin = await startHttp2Origin((stream) => {
    stream.respond({ ":status": 200 });
    stream.pipe(stream);
  });
  await using proxy = await startProxy(allowing(origin));

  assert.equal((await proxy.fetch(origin.url, { method: "POST", body: "echo" })).text, "echo");
});

for (const version of ["HTTP/1.1", "HTTP/2"]) {
  testWith(["h2load"], `the proxy stays up under h2load, with an ${version} origin`, async () => {
    await using origin = version === "HTTP/1.1" ? await startOrigin() : await startHttp2Origin((stream) => {
      stream.respond({ ":status": 200 });
      stream.end(Buffer.alloc(1000));
    });
    await using proxy = await startProxy(allowing(origin));
    // h2load knows nothing of proxies, so each of its connections is given a tunnel.
    await using front = await listening(
      net.createServer(
        { pauseOnConnect: true },
        async (socket) => socket.pipe(await tunnelTo(proxy, origin)).pipe(socket),
      ),
    );

    for (let round = 0; round < 5; round++) {
      const { stdout } = await run([
        "h2load",
        "-n",
        "400",
        "-c",
        "8",
        "-m",
        "16",
        "--npn-list=h2",
        `--connect-to=127.0.0.1:${front.port}`,
        origin.url,
      ]);
      assert.match(
        stdout,
        /Application protocol: h2[^]*400 succeeded[^]*400 2xx/,
        stdout + proxy.process.output.stderr,
      );
    }
    assert.equal((await proxy.stop()).code, 0);
  });
}

function frame(type, flags, stream, payload) {
  const header = Buffer.from([0, 0, payload.length, type, flags, 0, 0, 0, stream]);
  return Buffer.concat([header, Buffer.from(payload)]);
}

/** A GET from a client that will read nothing. With `vast` windows the socket fills, and without them the stream. */
function downloadFrames(authority, vast) {
  const window = [0x7f, 0, 0, 0];
  return Buffer.concat([
    Buffer.from("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"),
    frame(4, 0, 0, vast ? [0, 4, ...window] : []),
    ...vast ? [frame(8, 0, 0, window)] : [],
    frame(1, 5, 1, [0x82, 0x86, 0x84, 0x01, authority.length, ...Buffer.from(authority)]),
  ]);
}

for (const secure of [true, false]) {
  Deno.test(`a blocked download ends with an outcome, however its client leaves, ${secure ? "over TLS" : "in plain"}`, async () => {
    const blocked = new Set();
    await using origin = await startHttp2Origin((stream) => {
      const timer = setTimeout(() => blocked.add(stream), 300);
      const fill = () => (timer.refresh(), stream.write(Buffer.alloc(1 << 18)));
      stream.on("drain", fill).on("close", () => clearTimeout(timer)).respond();
      fill();
    }, { secure });
    await using proxy = await startProxy(allowing(origin));
    async function blockedDownload(vast) {
      const earlier = blocked.size;
      const plain = await tunnelTo(proxy, origin);
      const socket = secure ? tls.connect({ socket: plain, rejectUnauthorized: false, ALPNProtocols: ["h2"] }) : plain;
      if (secure) withBackpressure((await once(socket, "secureConnect"), socket));
      socket.pause().write(downloadFrames(origin.authority, vast));
      return { plain, socket, stream: await eventually(() => [...blocked][earlier]) };
    }
    const ways = [
      ({ plain }) => plain.destroy(),
      ({ plain }) => plain.resetAndDestroy(),
      ({ socket }) => socket.write(frame(3, 0, 1, [0, 0, 0, 8])),
    ];

    for (const leave of ways) {
      for (const vast of [true, false]) {
        const download = await blockedDownload(vast);
        leave(download);
        await eventually(() => download.stream.closed);
      }
    }
    for (const vast of [true, false]) await blockedDownload(vast);
    proxy.process.signal("SIGTERM");
    await proxy.process.printed(/Stopping/);

    assert.doesNotMatch((await proxy.stop()).stderr, /no outcome/);
    assert.deepEqual((await proxy.records()).map(({ error }) => typeof error), Array(8).fill("string"));
  });
}

Deno.test("an origin that leaves during a download, or during an upload that it does not take, ends the call", async () => {
  await using origin = await startHttp2Origin((stream, headers) => {
    if (headers[":method"] === "GET") stream.respond();
    const leave = () => setTimeout(() => origin.sockets.at(-1).end(), 200);
    if (headers[":path"] === "/whole") return stream.on("close", leave).end("a".repeat(700_000));
    if (stream.headersSent) stream.write("part");
    leave();
  }, { secure: false });
  await using proxy = await startProxy(allowing(origin));
  using session = await sessionWith(proxy, origin);

  assert.notEqual((await collected(session.request({ ":path": "/" }))).reset, 0);
  const slow = session.request({ ":path": "/whole" });
  await eventually(() => origin.sockets[1]?.writableEnded);
  assert.partialDeepStrictEqual(await collected(slow), { body: "a".repeat(700_000), reset: 0 });
  const upload = session.request({ ":method": "POST", ":path": "/" });
  upload.on("error", () => {}).write(Buffer.alloc(4 << 20, "a "));
  assert.equal((await once(upload, "response"))[0][":status"], 502);
});

testWith(["prlimit"], "streams count against an agent's share, and their places come back", async () => {
  await using origin = await startHttp2Origin((stream) => stream.respond(), { secure: false });
  await using proxy = await startProxy(allowing(origin), { prefix: ["prlimit", "--nofile=256"] });
  using session = await sessionWith(proxy, origin);
  const taken = (stream) =>
    new Promise((resolve) => stream.on("response", () => resolve(true)).on("error", () => resolve(false)));

  const streams = Array.from({ length: 100 }, () => session.request({ ":path": "/" }));
  assert.equal((await Promise.all(streams.map(taken))).filter(Boolean).length, 47);
  assert.equal(streams.at(-1).rstCode, http2.constants.NGHTTP2_REFUSED_STREAM);

  for (const stream of streams) stream.close(http2.constants.NGHTTP2_CANCEL);
  await eventually(() => taken(session.request({ ":path": "/" })));
});
