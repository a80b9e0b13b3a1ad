import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { once } from "node:events";
import http2 from "node:http2";
import net from "node:net";
import tls from "node:tls";
import { testAuthority } from "../support/certificates.ts";
import { head } from "../support/client.ts";
import { run, testWith } from "../support/command.ts";
import { startModel } from "../support/model.ts";
import { listening, startOrigin } from "../support/origin.ts";
import { allowing, startProxy } from "../support/proxy.ts";

function startHttp2Origin(serve, { secure = true } = {}) {
  const server = secure ? http2.createSecureServer(testAuthority().mint("localhost")) : http2.createServer();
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
  const session = http2.connect(origin.url, { createConnection: () => socket }).on("error", () => {});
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
