import { Buffer } from "node:buffer";
import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { gunzipSync, zstdDecompressSync } from "node:zlib";
import { WebSocketServer } from "ws";
import { testAuthority } from "./certificates.ts";

const DECODERS = { gzip: gunzipSync, zstd: zstdDecompressSync };

/**
 * A parent proxy on the Unix socket `path`, which answers for every host itself. `hosts` has a handler for each name:
 * it gets `{ host, method, url, headers, body, json }` and returns a `Response`, or nothing for a 404. A handler that has
 * `onSocket(socket, request)` takes WebSockets too.
 */
export async function startInternet(path, hosts) {
  const [requests, sockets, servers] = [[], [], new Map()];

  async function answer(incoming, outgoing) {
    const { method, headers } = incoming;
    const url = new URL(incoming.url, `https://${headers.host}`);
    const sent = Buffer.concat(await Array.fromAsync(incoming));
    const body = DECODERS[headers["content-encoding"]]?.(sent) ?? sent;
    const json = /json/.test(headers["content-type"]) && body.length > 0 ? JSON.parse(body) : undefined;
    const request = { host: url.hostname, method, url, headers, body, json };
    requests.push(request);
    const response = await hosts[url.hostname]?.(request) ?? Response.json({}, { status: 404 });
    // Deno closes a connection that was handed to its server after each response, so the client must be told.
    outgoing.writeHead(response.status, { ...Object.fromEntries(response.headers), connection: "close" });
    for await (const chunk of response.body ?? []) outgoing.write(chunk);
    outgoing.end();
  }

  function upgrade(incoming, socket, head) {
    const { headers } = incoming;
    const url = new URL(incoming.url, `https://${headers.host}`);
    const request = { host: url.hostname, method: "WEBSOCKET", url, headers };
    requests.push(request);
    const onSocket = hosts[url.hostname]?.onSocket;
    if (!onSocket) return socket.end("HTTP/1.1 426 Upgrade Required\r\nContent-Length: 0\r\n\r\n");
    new WebSocketServer({ noServer: true })
      .handleUpgrade(incoming, socket, head, (opened) => onSocket(opened.on("error", () => {}), request));
  }

  const listener = (incoming, outgoing) => answer(incoming, outgoing).catch((error) => outgoing.destroy(error));
  const parent = http.createServer(listener).on("connection", (socket) => sockets.push(socket.on("error", () => {})));
  parent.on("connect", ({ url }, socket) => {
    const host = url.replace(/:\d+$/, "");
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    servers.getOrInsertComputed(
      host,
      () => https.createServer(testAuthority().mint(host), listener).on("upgrade", upgrade),
    )
      .emit("connection", socket);
  });
  await once(parent.listen(path), "listening");
  return {
    /** Every request that got out. */
    requests,
    [Symbol.dispose]() {
      parent.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
