import assert from "node:assert/strict";
import { once } from "node:events";
import { within } from "../../src/http/deadline.ts";
import { PATIENCE_MS } from "../support/command.ts";
import { chunk, ok, startWire } from "../support/wire.ts";

const MIB = 1024 * 1024;
const CHUNKED = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n";
const UNFRAMED = "HTTP/1.1 200 OK\r\n\r\n";

for (const secure of [true, false]) {
  Deno.test(`bodies and closes, ${secure ? "over TLS" : "in plain text"}`, async (t) => {
    let answer;
    await using wire = await startWire(secure, (...args) => answer(...args));
    const { origin, line } = wire;
    const reset = (socket) =>
      origin.sockets.findLast(({ remotePort }) => remotePort === socket.remotePort).resetAndDestroy();
    const step = (name, run) =>
      t.step(name, async () => {
        using client = await wire.open();
        origin.received = "";
        await within(PATIENCE_MS, run(client));
      });
    /** Answers with `text`, and gives the test the origin's socket. */
    const begin = (text) => new Promise((resolve) => answer = (_, socket) => resolve(socket, socket.write(text)));

    await step("an event is flushed at once, and the origin is dropped when the agent leaves", async () => {
      const begun = begin(CHUNKED + chunk("data: 1\n\n"));
      {
        using client = await wire.open();
        await client.send(line("GET /"));
        await client.until("data: 1\n\n");
      }
      await once(await begun, "close");
    });

    await step("8 MiB that the origin writes and closes on all arrive", async (client) => {
      const body = "0123456789abcdef".repeat(MIB / 2);
      for (const response of [ok(body), UNFRAMED + body]) {
        answer = (_, socket) => socket.end(response);
        assert.ok((await client.ask(line("GET /"))).body === body);
      }
    });

    await step("a body with no length gets an end, on a connection that stays usable", async (client) => {
      for (const body of ["hello", "", "again"]) {
        answer = (_, socket) => socket.end(`HTTP/1.0 200 OK\r\n\r\n${body}`);
        const response = await client.ask(line("GET /"));
        assert.deepEqual([response.body, response.header("transfer-encoding")], [body, "chunked"]);
      }
    });

    await step("a response that is cut off arrives broken", async () => {
      for (
        const cut of [
          ok().slice(0, -1),
          ok().slice(0, -5),
          CHUNKED + chunk("hi"),
          `${CHUNKED}5\r\nhi`,
          `${CHUNKED}0\r\n`,
        ]
      ) {
        using client = await wire.open();
        answer = (_, socket) => socket.end(cut);
        await assert.rejects(client.ask(line("GET /")), /closed early/, cut);
      }
    });

    await step("a response that is cut off in its head, or garbled, is a 502", async (client) => {
      for (const bad of ["HTTP/1.1 200 OK\r\nA: b", "SSH-2.0-x\r\n", `${CHUNKED}2\r\nhi\r\nzz\r\n`]) {
        answer = (_, socket) => socket.end(bad);
        assert.equal((await client.ask(line("GET /"))).status, 502, bad);
      }
    });

    await step("a reset in a body that has no length arrives broken", async (client) => {
      const begun = begin(`${UNFRAMED}half`);
      await client.send(line("GET /"));
      await client.until("half\r\n");
      reset(await begun);
      assert.equal(await client.rest(), "");
    });

    await step("an HTTP/1.0 client gets no chunks and no interim response", async (client) => {
      answer = (_, socket) => socket.write(ok());
      const kept = await client.ask("GET / HTTP/1.0\r\nConnection: keep-alive\r\n\r\n");
      assert.deepEqual([kept.body, kept.header("connection")], ["hello", "keep-alive"]);
      answer = (_, socket) => socket.write(`HTTP/1.1 103 Early Hints\r\n\r\n${CHUNKED}${chunk("hi")}0\r\n\r\n`);
      await client.send("GET / HTTP/1.0\r\nConnection: keep-alive\r\n\r\n");
      assert.equal(await client.rest(), "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\nhi");
    });

    await step("an HTTP/1.0 client can tell a break from the end", async (client) => {
      const begun = begin(CHUNKED + chunk("half"));
      await client.send("GET / HTTP/1.0\r\n\r\n");
      await client.until("half");
      (await begun).destroy();
      await assert.rejects(client.connection.read(new Uint8Array(1)));
    });

    await step("HEAD, 204, 304 and 103 leave no stray bytes", async (client) => {
      for (
        const [method, response] of [
          ["HEAD", "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\n"],
          ["HEAD", CHUNKED],
          ["GET", "HTTP/1.1 204 No Content\r\n\r\n"],
          ["GET", "HTTP/1.1 304 Not Modified\r\nContent-Length: 5\r\n\r\n"],
          ["GET", "HTTP/1.1 304 Not Modified\r\nTransfer-Encoding: chunked\r\n\r\n"],
          ["GET", `HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n${ok()}`],
        ]
      ) {
        answer = (path, socket) => socket.write(path === "/next" ? ok("next") : response);
        await client.send(line(`${method} /`) + line("GET /next"));
        assert.equal(await client.until("next"), response + ok("next"));
      }
      await client.send(line("HEAD /denied") + line("GET /next"));
      assert.equal((await client.head()).status, 403);
      assert.equal(await client.until("next"), ok("next"));
    });

    await step("Expect gets exactly one bare 100", async (client) => {
      const begun = begin("HTTP/1.1 100 Continue\r\nServer: x\r\n\r\n");
      await client.send(line("PUT /", "Expect: 100-continue", "Content-Length: 4"));
      assert.equal((await client.head()).text, "HTTP/1.1 100 Continue\r\n\r\n");
      (await begun).on("data", function () {
        if (origin.received.endsWith("body")) this.write(ok());
      });
      assert.equal((await client.ask("body")).status, 200);
    });

    await step("a 413 reaches the agent, however the origin then treats the upload", async () => {
      const refusal = "HTTP/1.1 413 Too Large\r\nContent-Length: 3\r\n\r\nbig";
      for (const then of ["pause", "end", ...Array(10).fill("destroy")]) {
        using client = await wire.open();
        answer = (_, socket) => socket.pause().write(refusal, () => socket[then]());
        await client.send(line("PUT /", `Content-Length: ${8 * MIB}`) + "x".repeat(8 * MIB));
        assert.equal((await client.response()).body, "big", then);
      }
    });

    await step("a denied body is never read as a request", async (client) => {
      answer = (path, socket) => socket.write(ok(path));
      const hidden = line("GET /hidden").repeat(10_000);
      assert.equal((await client.ask(line("POST /denied", `Content-Length: ${hidden.length}`) + hidden)).status, 403);
      assert.equal((await client.ask(line("POST /denied", "Transfer-Encoding: chunked"))).status, 403);
      assert.equal((await client.ask(`${chunk(hidden)}0\r\n\r\n${line("GET /next")}`)).body, "/next");
      assert.equal(origin.received, line("GET /next"));
    });

    await step("a request's body that turns bad gets one answer, with the cause, and no end", async (client) => {
      const begun = begin("");
      await client.send(line("POST /", "Transfer-Encoding: chunked") + chunk("hi"));
      await begun;
      assert.match((await client.ask("zz\r\n")).body, /body broke off.*not valid HTTP/);
      assert.equal(await client.rest(), "");
      assert.doesNotMatch(origin.received, /\r\n0\r\n/);
    });

    await step("a pooled connection that the origin has closed costs no error", async (client) => {
      for (
        const close of [
          (socket) => socket.end(),
          reset,
          (socket) => socket.write("HTTP/1.1 408 Timeout\r\nContent-Length: 0\r\n\r\n"),
        ]
      ) {
        const begun = begin(ok());
        assert.equal((await client.ask(line("POST /", "Content-Length: 0"))).status, 200);
        close(await begun);
        // Two round trips, so that the proxy has seen it.
        await client.ask(line("GET /denied"));
        await client.ask(line("GET /denied"));
      }
      begin(ok());
      assert.equal((await client.ask(line("POST /", "Content-Length: 0"))).status, 200);
    });

    await step("only a safe request is sent again when a pooled connection dies under it", async (client) => {
      for (const [method, status, times] of [["GET", 200, 2], ["POST", 502, 1]]) {
        let seen = 0;
        answer = (path, socket) => path === "/crossed" && seen++ === 0 ? socket.end() : socket.write(ok());
        await client.ask(line("GET /"));
        assert.deepEqual([(await client.ask(line(`${method} /crossed`))).status, seen], [status, times]);
      }
    });

    assert.doesNotMatch(wire.proxy.process.output.stderr, /internal error/);
  });
}
