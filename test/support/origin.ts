import { Buffer } from "node:buffer";
import { once } from "node:events";
import http from "node:http";
import http2 from "node:http2";
import https from "node:https";
import net from "node:net";
import tls from "node:tls";
import { withDeferredEnd } from "../../src/http/http2.ts";
import { testAuthority } from "./certificates.ts";

/** Puts a server on a free loopback port, until the end of its scope. */
export async function listening(server, { scheme = "http", host = "localhost" } = {}) {
  const sockets = [];
  server.on("connection", (socket) => sockets.push(socket.on("error", () => {})));
  await once(server.listen(0, host === "::1" ? host : "127.0.0.1"), "listening");
  const { port } = server.address();
  const authority = `${host.includes(":") ? `[${host}]` : host}:${port}`;
  return {
    server,
    port,
    authority,
    url: `${scheme}://${authority}`,
    /** Every connection that it has accepted. */
    sockets,
    [Symbol.asyncDispose]() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

/**
 * An HTTPS origin, or with `secure: false` a plain one. It notes each request in `requests`, body and all, and then
 * calls `respond(request, response, body)`. Any name under `.localhost` serves as its `host`.
 */
export async function startOrigin(
  { secure = true, host = "localhost", leaf = undefined, respond = (_, response) => response.end("hello") } = {},
) {
  const requests = [];
  const listener = (request, response) => {
    const seen = { method: request.method, url: request.url, headers: request.headers, rawHeaders: request.rawHeaders };
    const chunks = [];
    requests.push(seen);
    request.on("error", () => {}).on("data", (chunk) => chunks.push(chunk));
    request.on("end", () => respond(request, response, seen.body = Buffer.concat(chunks)));
  };
  const options = { maxHeaderSize: 1 << 20 };
  const server = secure
    ? https.createServer({ ...options, ...leaf ?? testAuthority().mint(host) }, listener)
    : http.createServer(options, listener);
  return { ...await listening(server, { scheme: secure ? "https" : "http", host }), requests };
}

/** An origin that hands each connection to `serve`, for tests that need exact bytes. */
export function startRawOrigin(serve, { secure = false, host = "localhost" } = {}) {
  const accept = (socket) => serve(socket.on("error", () => {}));
  const server = secure ? tls.createServer(testAuthority().mint(host), accept) : net.createServer(accept);
  return listening(server, { scheme: secure ? "https" : "http", host });
}

/** A plain origin that speaks HTTP/1 and HTTP/2 on one port. `requests` has each whose body came to its end. */
export async function startPlainOrigin() {
  const requests = [];
  const listener = (request, response) => {
    const chunks = [];
    request.on("error", () => {}).on("data", (chunk) => chunks.push(chunk)).on("end", () => {
      if (request.stream?.rstCode) return;
      requests.push({
        method: request.method,
        url: request.url,
        headers: request.headers,
        body: Buffer.concat(chunks),
      });
      response.end("hello");
    });
  };
  const [first, second] = await Promise.all([
    listening(http.createServer(listener)),
    listening(http2.createServer(listener).on("session", withDeferredEnd)),
  ]);
  const front = await startRawOrigin((socket) =>
    socket.once("data", (data) => {
      const back = net.connect((data.includes("PRI * ") ? second : first).port, "127.0.0.1").on("error", () => {});
      back.write(data);
      socket.on("close", () => back.destroy()).pipe(back).pipe(socket);
    })
  );
  return {
    ...front,
    requests,
    [Symbol.asyncDispose]: () => Promise.all([front, first, second].map((server) => server[Symbol.asyncDispose]())),
  };
}
