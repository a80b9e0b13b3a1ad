/** A secret's host that quotes the value inside the framing of a WebSocket or of gRPC. */
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { deflateSync, gzipSync } from "node:zlib";
import { WebSocketServer } from "ws";
import { tempFolder } from "../support/command.ts";
import { startOrigin } from "../support/origin.ts";
import { LOGIN, madeUp, startWithSecrets } from "../support/secrets.ts";
import { handshake } from "../support/websocket.ts";

const REAL = madeUp("echoed", 60);

/** A value from a file has a placeholder of another length. */
async function startFor(origin) {
  const stack = new AsyncDisposableStack();
  const file = stack.use(tempFolder()).write("key", REAL);
  const policy = { allow: [{ prefix: origin.url }], secrets: { KEY: { hosts: ["localhost"], file } } };
  return { ...stack.use(await startWithSecrets(policy)), [Symbol.asyncDispose]: () => stack.disposeAsync() };
}

Deno.test("a value that is cut across a WebSocket's frames is replaced", async () => {
  await using origin = await startOrigin();
  new WebSocketServer({ server: origin.server }).on("connection", (socket) => {
    socket.on("error", () => {}).send(`key ${REAL.slice(0, 30)}`, { fin: false });
    socket.ping("p");
    socket.send(`${REAL.slice(30)}.`);
  });
  await using proxy = await startFor(origin);
  using client = await proxy.tunnel(origin, { login: LOGIN });

  await client.send(handshake(origin));
  await client.head();

  // A scan lets the first three characters through, so that a stream never stalls.
  const shown = REAL.slice(0, 3) + proxy.variables.KEY.padEnd(60, "0").slice(3);
  assert.equal(await client.take(72), `\x01\x22key ${shown.slice(0, 30)}\x89\x01p\x80\x1f${shown.slice(30)}.`);
});

for (const [type, header] of [["grpc", "grpc-encoding"], ["connect+proto", "connect-content-encoding"]]) {
  Deno.test(`messages in ${type} keep their lengths, and a compressed one cannot bring the value`, async () => {
    const PACKERS = { identity: Buffer.from, gzip: gzipSync, deflate: deflateSync };
    const message = (encoding, text) => {
      const bytes = PACKERS[encoding](text);
      return Buffer.concat([Buffer.of(encoding === "identity" ? 0 : 1, 0, 0, 0, bytes.length), bytes]);
    };
    await using origin = await startOrigin({
      respond({ url }, response) {
        const [, encoding, echo] = url.split("/");
        response.writeHead(200, { "content-type": `application/${type}`, [header]: encoding });
        response.write(message(encoding, echo ? `key ${REAL}` : "nothing"));
        response.end();
      },
    });
    await using proxy = await startFor(origin);
    const call = (path) => proxy.fetch(origin.url + path, { method: "POST" });

    assert.equal((await call("/identity/echo")).text, `\0\0\0\0\x40key ${proxy.variables.KEY.padEnd(60, "0")}`);
    assert.equal((await call("/gzip")).text, message("gzip", "nothing").toString());
    assert.equal(await call("/gzip/echo").then(({ status }) => status, () => 502), 502);
    assert.match((await call("/deflate/echo")).json.reason, /cannot be searched.*not with gzip/);
  });
}
