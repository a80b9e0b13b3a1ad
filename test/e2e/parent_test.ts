import assert from "node:assert/strict";
import http from "node:http";
import net from "node:net";
import { basic } from "../support/client.ts";
import { crabtrap, tempFolder } from "../support/command.ts";
import { listening, startOrigin, startRawOrigin } from "../support/origin.ts";
import { freePort } from "../support/ports.ts";
import { allowing, startProxy } from "../support/proxy.ts";

/** A company's proxy. It finds every name on loopback. */
async function startParent() {
  const asked = [];
  const admits = ({ method, url, headers }) =>
    asked.push(`${method} ${url}`) && headers["proxy-authorization"] === basic("me:p@ss");
  const server = http.createServer((request, response) =>
    admits(request) ? response.end("relayed") : response.writeHead(407).end()
  );
  server.on("connect", (request, socket) => {
    if (!admits(request)) return socket.end("HTTP/1.1 407 No\r\nContent-Length: 0\r\n\r\n");
    const origin = net.connect(
      Number(request.url.split(":")[1]),
      "127.0.0.1",
      () => socket.write("HTTP/1.1 200 OK\r\n\r\n"),
    );
    socket.on("close", () => origin.destroy()).pipe(origin.on("error", () => {})).pipe(socket);
  });
  return { ...await listening(server), asked };
}

Deno.test("origins are reached through a parent proxy, with its login, but for those that bypass it", async () => {
  await using parent = await startParent();
  await using far = await startOrigin({ host: "far.localhost" });
  await using near = await startOrigin({ host: "a.near.localhost" });
  await using proxy = await startProxy({ mode: "observe", private: ["localhost"] }, {
    args: [
      "--upstream-proxy",
      `http://me:p%40ss@${parent.authority}`,
      "--upstream-bypass",
      "10.0.0.0/8, .near.localhost",
    ],
  });

  const texts = [];
  for (const url of [far.url, far.url, near.url, "http://plain.localhost/x?y"]) {
    texts.push((await proxy.fetch(url)).text);
  }

  assert.deepEqual(texts, ["hello", "hello", "hello", "relayed"]);
  assert.deepEqual(parent.asked, [`CONNECT ${far.authority}`, "GET http://plain.localhost/x?y"]);
  assert.equal(far.requests[0].headers["proxy-authorization"], undefined);
});

Deno.test("a parent that refuses the login is named as the cause, and the password is not", async () => {
  await using parent = await startParent();
  await using proxy = await startProxy({ mode: "observe", private: ["localhost"] }, {
    args: ["--upstream-proxy", `me:wrong@${parent.authority}`],
  });

  for (const url of ["https://a.localhost/", "http://a.localhost/"]) {
    const { status, text } = await proxy.fetch(url);
    assert.equal(status, 502);
    assert.match(text, /^(?!.*wrong).*parent proxy refused the login/);
  }
});

Deno.test("a silent parent times out, and is not asked for this machine's loopback", async () => {
  await using parent = await startRawOrigin(() => {});
  await using far = await startOrigin({ host: "far.localhost" });
  await using here = await startOrigin();
  await using proxy = await startProxy(allowing(far, here), { args: ["--upstream-proxy", parent.url] });

  assert.deepEqual([(await proxy.fetch(far.url)).status, (await proxy.fetch(here.url)).status], [504, 200]);
});

Deno.test("a parent that is the proxy itself is refused", async () => {
  using folder = tempFolder();
  const address = `127.0.0.1:${freePort()}`;

  const { code, stderr } = await crabtrap([
    "serve",
    "--policy",
    folder.write("a.yaml", ""),
    "--listen",
    address,
    "--upstream-proxy",
    address,
  ]);

  assert.deepEqual([code, stderr], [2, "--upstream-proxy names this proxy itself.\n"]);
});
