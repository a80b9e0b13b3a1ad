/** One request, sent through a proxy in each way that its bytes can be framed and timed. */
import { Buffer } from "node:buffer";
import { once } from "node:events";
import http2 from "node:http2";
import net from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { withDeferredEnd } from "../../src/http/http2.ts";
import { basic, head, RawClient } from "./client.ts";
import { chunk } from "./wire.ts";

/** The first cuts come early, since most of what a guard looks for stands at the start or the end. */
function pieces(body) {
  const cuts = [0, 1, 9, 30, body.length >> 1, body.length - 20, body.length - 1, body.length];
  const sorted = [...new Set(cuts.filter((cut) => cut >= 0 && cut <= body.length))].sort((a, b) => a - b);
  return sorted.slice(1).map((cut, at) => body.slice(sorted[at], cut));
}

function connectHead(url, login) {
  const { hostname, port } = new URL(url);
  return head(`CONNECT ${hostname}:${port || 80}`, ...login ? [`Proxy-Authorization: ${basic(login)}`] : []);
}

const overHttp1 = (frame) => async (port, { method, url, headers = [], body = "", login }) => {
  using client = await RawClient.connect(port);
  await client.send(connectHead(url, login));
  await client.head();
  const { host, pathname, search } = new URL(url);
  const start = (field) =>
    head(`${method} ${pathname}${search}`, `Host: ${host}`, ...headers.map((pair) => pair.join(": ")), field);
  const writing = (async () => {
    for (const part of frame(start, Buffer.from(body).toString("latin1"))) {
      await client.send(part);
      await sleep(2);
    }
  })().catch(() => {});
  const { status, body: text } = await client.response();
  await writing;
  return { status, text };
};

async function overHttp2(port, { method, url, headers = [], body = "", login }) {
  const socket = net.connect(port, "127.0.0.1").on("error", () => {});
  socket.write(connectHead(url, login));
  await once(socket, "data");
  const { origin, pathname, search } = new URL(url);
  const session = withDeferredEnd(http2.connect(origin, { createConnection: () => socket }));
  try {
    const fields = { ":method": method, ":path": pathname + search, ...Object.fromEntries(headers) };
    const stream = session.request(fields, { endStream: false });
    const responded = once(stream, "response");
    for (const part of pieces(Buffer.from(body))) stream.write(part);
    stream.end();
    const [{ ":status": status }] = await responded;
    let text = "";
    await once(stream.on("data", (data) => text += data), "end");
    return { status, text };
  } finally {
    session.destroy();
  }
}

/** Each takes the proxy's port and `{ method, url, headers, body, login }` for an http URL: `{ status, text }`. */
export const FRAMINGS = {
  whole: overHttp1((start, body) => [start(`Content-Length: ${body.length}`) + body]),
  slowly: overHttp1((start, body) => [start(`Content-Length: ${body.length}`), ...pieces(body)]),
  chunked: overHttp1((start, body) => [start("Transfer-Encoding: chunked"), ...pieces(body).map(chunk), "0\r\n\r\n"]),
  "over HTTP/2": overHttp2,
};

/** A denial's code, or the status of any other response. */
export const codeOf = ({ status, text }) => text.includes("denied_by_crabtrap") ? JSON.parse(text).code : status;
