import assert from "node:assert/strict";
import { WebSocketServer } from "ws";
import { head } from "../support/client.ts";
import { run, testWith } from "../support/command.ts";
import { startOrigin, startRawOrigin } from "../support/origin.ts";
import { allowing, startProxy } from "../support/proxy.ts";
import { frame, handshake } from "../support/websocket.ts";

async function startEcho(options) {
  const origin = await startOrigin(options);
  new WebSocketServer({ server: origin.server, perMessageDeflate: true }).on("connection", (socket, request) => {
    origin.requests.push(request);
    socket.on("error", () => {}).on("message", (data) => socket.send(`${data}`));
  });
  return origin;
}

for (const secure of [true, false]) {
  Deno.test(`a WebSocket works ${secure ? "over TLS" : "in plain"}, early frames too, and its record gains its counts`, async () => {
    await using origin = await startEcho({ secure });
    await using proxy = await startProxy(allowing(origin));
    {
      using client = await proxy.tunnel(origin);
      await client.send(handshake(origin, "Sec-WebSocket-Extensions: permessage-deflate") + frame("early"));

      const response = await client.head();
      assert.deepEqual([response.status, response.header("upgrade"), response.header("sec-websocket-extensions")], [
        101,
        "websocket",
        undefined,
      ]);
      assert.equal(await client.take(7), "\x81\x05early");
      assert.equal((await proxy.decisions(1))[0].status, 101);
      await client.send(frame("late"));
      assert.equal(await client.take(6), "\x81\x04late");
    }
    await proxy.stop();

    const [{ status, bytes_sent, bytes_received, duration_ms }] = await proxy.records();
    assert.deepEqual([status, bytes_sent, bytes_received, duration_ms > 0], [101, 21, 13, true]);
  });
}

Deno.test("a rule for GET allows no WebSocket, and any other upgrade is dropped", async () => {
  await using origin = await startEcho();
  await using proxy = await startProxy({ ...allowing(origin), allow: [{ prefix: origin.url, methods: ["GET"] }] });
  using client = await proxy.tunnel(origin);

  assert.equal((await client.ask(handshake(origin))).status, 403);
  const plain = await client.ask(
    head(
      "GET /",
      `Host: ${origin.authority}`,
      "Connection: Upgrade, HTTP2-Settings",
      "Upgrade: h2c",
      "HTTP2-Settings: AA",
    ),
  );

  assert.equal(plain.body, "hello");
  assert.deepEqual(origin.requests.map(({ rawHeaders }) => rawHeaders), [["Host", origin.authority]]);
});

Deno.test("a reload closes the WebSocket that it no longer permits, and no other", async () => {
  await using kept = await startEcho();
  await using dropped = await startEcho();
  await using proxy = await startProxy(allowing(kept, dropped));
  using first = await proxy.tunnel(kept);
  using second = await proxy.tunnel(dropped);
  for (const [client, origin] of [[first, kept], [second, dropped]]) {
    await client.send(handshake(origin)).then(() => client.head());
  }

  await proxy.reload({ ...allowing(kept), private: ["localhost"] });

  assert.equal(await second.rest(), "");
  await first.send(frame("still"));
  assert.equal(await first.take(7), "\x81\x05still");
});

Deno.test("a passthrough host is tunnelled unread: it may speak first, and each side may end alone", async () => {
  await using origin = await startRawOrigin((socket) => {
    let heard = "";
    socket.allowHalfOpen = true;
    socket.write("SSH-2.0\r\n");
    socket.on("data", (data) => heard += data).on("end", () => socket.end(`heard ${heard}`));
  });
  await using proxy = await startProxy({ passthrough: [origin.authority], private: [origin.authority] });
  using client = await proxy.connect();

  await client.send(`${head(`CONNECT ${origin.authority}`)}early`);
  assert.equal((await client.head()).status, 200);
  assert.equal(await client.until("\r\n"), "SSH-2.0\r\n");
  await client.connection.closeWrite();

  assert.equal(await client.rest(), "heard early");
  const [{ method, decision, decided_by }] = await proxy.decisions(1);
  assert.deepEqual([method, decision, decided_by], ["CONNECT", "allow", "rule"]);
});

Deno.test("deny rules and the address guard still cover a passthrough host", async () => {
  await using origin = await startRawOrigin(() => {});
  await using proxy = await startProxy({ passthrough: [origin.authority] });
  using client = await proxy.connect();
  const refusal = async () => JSON.parse((await client.ask(head(`CONNECT ${origin.authority}`))).body).decided_by;

  assert.equal(await refusal(), "guard");
  await proxy.reload({
    passthrough: [origin.authority],
    private: ["localhost"],
    deny: [{ prefix: "localhost/admin" }],
  });
  assert.equal(await refusal(), "rule");
  assert.deepEqual(origin.sockets, []);
});

Deno.test("the proxy never forwards to its own port, whatever private says", async () => {
  await using proxy = await startProxy({ mode: "observe", private: ["0.0.0.0/0", "::/0"] });
  for (const host of ["127.0.0.1", "localhost", "0.0.0.0", "[::ffff:127.0.0.1]"]) {
    using client = await proxy.connect();
    assert.match((await client.ask(head(`GET http://${host}:${proxy.port}/`))).body, /own ports/, host);
  }
});

Deno.test("the proxy listens on IPv6, and reaches an origin there", async () => {
  await using origin = await startOrigin({ host: "::1", secure: false });
  await using proxy = await startProxy(allowing(origin), { args: ["--listen", "[::1]:0"] });

  assert.equal((await proxy.fetch(origin.url)).text, "hello");
  assert.match(proxy.url, /^http:\/\/\[::1\]:/);
});

testWith(["nc", "ssh"], "the recipe for git over SSH reaches the server", async () => {
  const greeted = Promise.withResolvers();
  await using origin = await startRawOrigin((socket) => {
    socket.write("SSH-2.0-test\r\n");
    socket.once("data", (data) => {
      greeted.resolve(`${data}`);
      socket.write("this is no SSH packet, so ssh gives up");
    });
  });
  await using proxy = await startProxy({ passthrough: [origin.authority], private: [origin.authority] });
  const recipe = `ssh -F /dev/null -o ProxyCommand='nc -X connect -x 127.0.0.1:${proxy.port} %h %p'`;

  await run(["git", "ls-remote", `ssh://git@${origin.authority}/app.git`], { env: { GIT_SSH_COMMAND: recipe } });

  assert.match(await greeted.promise, /^SSH-2\.0-OpenSSH/);
  assert.equal((await proxy.decisions(1))[0].rule, `passthrough ${origin.authority}`);
});
