/** The proxy as clients in the sandbox see it. It hands each request to the real one, or to the command's own server. */
import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { type Header, headerList, isChunked, withoutHeaders } from "../http/message.ts";
import { WireError } from "../http/parser.ts";
import { type Incoming, MessageReader } from "../http/reader.ts";
import { closeGently, outliveWrites, reset } from "../http/sockets.ts";
import { drained, writeMessage } from "../http/writer.ts";
import { readUrl, type Url } from "../request/url.ts";
import { addressesOf, type Routes } from "./routes.ts";

/** Where a client's requests go for now. `origin` is set where that is one of the command's own servers. */
interface Route {
  socket: Socket;
  origin?: string;
}

export async function serveClient(client: Socket, routes: Routes): Promise<void> {
  const reader = new MessageReader(client, "REQUEST");
  let route: Route | undefined;
  client.on("close", () => route?.socket.destroy());
  try {
    // One connection may carry plain requests for several hosts. The far end closes it when it is idle.
    for (let request; (request = await reader.next(Infinity));) {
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
    client.write(`HTTP/1.1 400 Bad Request\r\nConnection: close\r\n\r\nThe request was refused: ${error.message}.\n`);
    closeGently(client);
  }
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
  socket.on("error", () => reset(client)).pipe(client);
  return { socket, origin: own && url.origin };
}

/** A connection to a server in the sandbox, or nothing if none listens there. */
export async function ownServer(name: string, port: number): Promise<Socket | undefined> {
  for (const host of addressesOf(name)!) {
    const socket = connect({ host, port, allowHalfOpen: true, noDelay: true });
    if (await once(socket, "connect").then(() => true, () => false)) return socket;
  }
}
