/** The proxy as clients in the sandbox see it. It hands each request to the real one, or to the command's own server. */
import { Buffer } from "node:buffer";
import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { type Header, headerList, isChunked, withoutHeaders } from "../http/message.ts";
import { MAX_HEAD_BYTES, WireError } from "../http/parser.ts";
import { type Incoming, MessageReader } from "../http/reader.ts";
import { closeGently, outliveWrites } from "../http/sockets.ts";
import { drained, writeMessage } from "../http/writer.ts";
import { readUrl, type Url } from "../request/url.ts";
import { passTo } from "./broken_off.ts";
import { addressesOf, type Routes } from "./routes.ts";

/** Stands for the host of a request that could not be read. */
const NO_HOST = "unknown.invalid:80";

/** Where a client's requests go for now. `origin` is set where that is one of the command's own servers. */
interface Route {
  socket: Socket;
  origin?: string;
}

export async function serveClient(client: Socket, routes: Routes): Promise<void> {
  // Until they have made a request, the client's first bytes are kept for the record of their refusal.
  const first: Buffer[] = [];
  const keep = (data: Buffer): unknown => client.bytesRead - data.length <= MAX_HEAD_BYTES && first.push(data);
  client.on("data", keep);
  const reader = new MessageReader(client, "REQUEST");
  let route: Route | undefined;
  client.on("close", () => route?.socket.destroy());
  try {
    // One connection may carry plain requests for several hosts. The far end closes it when it is idle.
    for (let request; (request = await reader.next(Infinity));) {
      client.off("data", keep);
      const tunnel = request.method === "CONNECT";
      const url = readUrl(tunnel ? `https://${request.target}` : request.target);
      route = await routeTo(url, routes, client, route);
      const { socket, origin } = route;
      const webSocket = headerList(request.headers, "upgrade").includes("websocket");
      const headers = withoutHeaders(request.headers, "proxy-authorization", ...webSocket ? [] : ["upgrade"]);
      if (!origin) await send(socket, request, request.target, [...headers, ["Proxy-Authorization", routes.login]]);
      else if (tunnel) client.write("HTTP/1.1 200 Connection established\r\n\r\n");
      else await send(socket, request, url.path + url.query, withoutHeaders(headers, "proxy-connection"));
      if (tunnel || webSocket) return void reader.detach().pipe(socket);
    }
    (route?.socket ?? client).end();
  } catch (error) {
    if (!(error instanceof WireError)) return void (route?.socket ?? client).end();
    await recordRefusal(route ? [] : first, routes);
    client.write(`HTTP/1.1 400 Bad Request\r\nConnection: close\r\n\r\nThe request was refused: ${error.message}.\n`);
    closeGently(client);
  }
}

/** The proxy records what is not HTTP only inside a tunnel, where it knows the agent. The NUL ends an unfinished head. */
function recordRefusal(bytes: Buffer[], { proxySocket, login }: Routes): Promise<unknown> {
  const proxy = connect({ path: proxySocket });
  // After a blank line, they cannot be taken for TLS or HTTP/2.
  const start = `CONNECT ${NO_HOST} HTTP/1.1\r\nHost: ${NO_HOST}\r\nProxy-Authorization: ${login}\r\n\r\n\r\n`;
  proxy.write(Buffer.concat([Buffer.from(start), ...bytes, Buffer.of(0)]));
  return once(proxy.resume(), "close").catch(() => {});
}

async function send(to: Socket, request: Incoming, target: string, headers: Header[]): Promise<void> {
  const line = `${request.method} ${target} HTTP/${(request.version / 10).toFixed(1)}`;
  await writeMessage(to, line, { ...request, headers }, isChunked(headers));
  if (to.writableNeedDrain) await drained(to);
}

async function routeTo(url: Url, routes: Routes, client: Socket, last?: Route): Promise<Route> {
  if (last?.origin === url.origin) return last;
  const own = !url.fault && routes.isOwn(url.host, url.port) ? await ownServer(url.host, url.port) : undefined;
  if (!own && last && !last.origin) return last;
  last?.socket.unpipe(client).destroy();
  const socket = own ?? connect({ path: routes.proxySocket, allowHalfOpen: true });
  // A refusal may come while the body is still being sent.
  outliveWrites(socket);
  passTo(client, socket);
  return { socket, origin: own && url.origin };
}

/** A connection to a server in the sandbox, or nothing if none listens there. */
export async function ownServer(name: string, port: number): Promise<Socket | undefined> {
  for (const host of addressesOf(name)!) {
    const socket = connect({ host, port, allowHalfOpen: true, noDelay: true });
    if (await once(socket, "connect").then(() => true, () => false)) return socket;
  }
}
