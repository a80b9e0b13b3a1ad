import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { once } from "node:events";
import { connect } from "node:net";
import { Duplex } from "node:stream";
import tls from "node:tls";
import { tokenHash } from "../../src/policy/tokens.ts";
import { basic, head } from "../support/client.ts";
import { startInProcess } from "../support/in_process.ts";
import { startOrigin } from "../support/origin.ts";
import { freePort } from "../support/ports.ts";
import { allowing, startProxy } from "../support/proxy.ts";

Deno.test("a challenge leaves the socket open and no record, and the tunnel may then carry plain HTTP", async () => {
  await using origin = await startOrigin({ secure: false });
  const deny = [{ prefix: `${origin.url}/admin` }];
  await using proxy = await startInProcess({ ...allowing(origin), deny, tokens: [tokenHash("t")] });
  using client = await proxy.connect();

  const challenge = await client.ask(head(`CONNECT ${origin.authority}`));
  assert.deepEqual([challenge.status, challenge.header("proxy-authenticate")], [407, 'Basic realm="crabtrap"']);
  assert.deepEqual(proxy.records, []);

  await client.send(head(`CONNECT ${origin.authority}`, `Proxy-Authorization: ${basic("agent:t")}`) + head("GET /"));
  assert.equal((await client.head()).status, 200);
  assert.equal((await client.response()).body, "hello");
  assert.equal((await client.ask(head("GET /admin"))).status, 403);
});

Deno.test("inside a tunnel", async (t) => {
  await using origin = await startOrigin();
  await using other = await startOrigin({ host: "other.localhost" });
  await using proxy = await startProxy(allowing(origin, other));
  const get = head("GET /", `Host: ${origin.authority}`);

  await t.step("another host in Host or the target is denied and logged, on any request", async () => {
    using client = await proxy.tunnel(origin);
    for (const request of [get, head("GET /", `Host: ${other.authority}`), head(`GET ${other.url}/`)]) {
      await client.ask(request);
    }
    assert.deepEqual((await proxy.decisions(3)).map(({ status }) => status), [200, 403, 403]);
    assert.deepEqual(other.sockets, []);
  });

  await t.step("what is not HTTP is closed and logged", async () => {
    using client = await proxy.connect();
    await client.send(`${head(`CONNECT ${origin.authority}`)}SSH-2.0-OpenSSH_9.6\r\n`);
    assert.match(await client.rest(), /400 Bad Request/);
    assert.match((await proxy.decisions(4))[3].reason, /passthrough/);
  });

  /** Asks over TLS whose ClientHello shares a packet with the CONNECT. */
  async function askEagerly(servername) {
    const raw = connect(proxy.port, "127.0.0.1");
    let before = head(`CONNECT ${origin.authority}`);
    const inner = new Duplex({
      read() {},
      write(data, _, done) {
        raw.write(Buffer.concat([Buffer.from(before), data]), done);
        before = "";
      },
    });
    raw.once("data", (first) => {
      inner.push(first.subarray(first.indexOf("\r\n\r\n") + 4));
      raw.on("data", (data) => inner.push(data));
    });
    const socket = tls.connect({ socket: inner, servername, rejectUnauthorized: false }, () => socket.write(get));
    return `${await once(socket, "data").finally(() => raw.destroy())}`;
  }

  await t.step("the ClientHello may come with the CONNECT", async () => {
    assert.match(await askEagerly("localhost"), /^HTTP\/1.1 200/);
  });

  await t.step("another host in the handshake is denied and logged", async () => {
    assert.match(await askEagerly("other.localhost"), /^HTTP\/1.1 403/);
    assert.match((await proxy.decisions(6))[5].reason, /TLS server name/);
  });
});

Deno.test("an origin that is closed or unknown is a 502 with the cause, and a dead address is passed over", async () => {
  await using origin = await startOrigin({ secure: false });
  const closed = freePort();
  await using proxy = await startInProcess({ mode: "observe", private: ["closed.test", "two.test"] }, {
    names: { "closed.test": ["127.0.0.2"], "two.test": ["127.0.0.2", "127.0.0.3"] },
    route: (address) => address === "127.0.0.3" ? origin.port : closed,
  });
  using client = await proxy.connect();
  const ask = async (host) => {
    const { status, body } = await client.ask(head(`GET http://${host}/`));
    return `${status} ${body}`;
  };

  assert.match(await ask("closed.test"), /^502 .*refused/);
  assert.match(await ask("unknown.test"), /^502 .*DNS does not know/);
  assert.equal(await ask("two.test"), "200 hello");
});
