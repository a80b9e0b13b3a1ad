/** Server-sent events, WebSocket and gRPC, each beside a direct connection. */
import { Buffer } from "node:buffer";
import { once } from "node:events";
import { createSecureServer } from "node:http2";
import type { Route } from "../client.ts";
import { type Check, compared, inParallel, medianMs } from "./check.ts";
import { clientFor, direct, OWN_PLACES, PORT, serveOwn } from "./own_origin.ts";

const ROUNDS = 2000;
const MESSAGE_BYTES = 1e6;
const WIDTH = 32;
const EVENT = Buffer.from(`data: ${JSON.stringify({ choices: [{ index: 0, delta: { content: " word" } }] })}\n\n`);

const micros = (times: number[]): number[] => times.map((ms) => ms * 1000);
const both = <T>(route: Route, make: (way: Route) => Promise<T>): Promise<T[]> =>
  Promise.all([direct(route), route].map(make));

export const events: Check = async function* ({ route }) {
  const sources = new Map<string, ReadableStreamDefaultController>();
  await using _origin = serveOwn(route, "localhost", ({ url }) => {
    const body = new ReadableStream({ start: (source) => (sources.set(url, source), source.enqueue(EVENT)) });
    return new Response(body, { headers: { "content-type": "text/event-stream" } });
  });
  using open = new DisposableStack();
  const steps = await both(route, async (way) => {
    const url = `https://localhost:${PORT}/events/${way.proxyPort}`;
    const reader = (await fetch(url, { client: open.use(clientFor(way)) })).body!.getReader();
    const source = open.adopt(sources.get(url)!, (source) => source.close());
    const receive = async (): Promise<void> => {
      for (let got = 0; got < EVENT.length;) got += (await reader.read()).value!.length;
    };
    await receive();
    return () => (source.enqueue(EVENT), receive());
  });
  yield* compared("µs an event", micros(await medianMs(ROUNDS, steps)));
};

export const websocket: Check = async function* ({ route }) {
  await using _origin = serveOwn(route, "localhost", (request) => {
    const { socket, response } = Deno.upgradeWebSocket(request);
    socket.onmessage = ({ data }) => socket.send(data);
    return response;
  });
  using open = new DisposableStack();
  const sockets = await both(route, async (way) => {
    const socket = new WebSocket(`wss://localhost:${PORT}/socket`, { client: open.use(clientFor(way)) });
    await once(socket, "open");
    return open.adopt(socket, () => socket.close());
  });
  const echoes = (text: string) =>
    sockets.map((socket) => async () => {
      socket.send(text);
      const [{ data }] = await once(socket, "message");
      if (data !== text) throw new Error("A message came back changed.");
    });
  yield* compared("µs a round trip", micros(await medianMs(ROUNDS, echoes(EVENT.toString()))));
  const large = await medianMs(40, echoes(Buffer.alloc(MESSAGE_BYTES, EVENT).toString()));
  yield* compared("MB/s echoed", large.map((ms) => MESSAGE_BYTES / 1000 / ms));
};

export const grpc: Check = async function* ({ route }) {
  using open = new DisposableStack();
  const server = createSecureServer(route.origin.mint("localhost"), (request, response) => {
    response.writeHead(200, { "content-type": "application/grpc" }).addTrailers({ "grpc-status": "0" });
    request.pipe(response);
  });
  server.on("session", (session) => open.defer(() => session.destroy()));
  await once(open.adopt(server, () => server.close()).listen(PORT, "127.0.0.1"), "listening");
  const body = Buffer.concat([Buffer.of(0, 0, 0, 0, 200), Buffer.alloc(200, EVENT)]);
  const headers = { "content-type": "application/grpc", te: "trailers" };
  const calls = [direct(route), route].map((way) => {
    const client = open.use(clientFor(way, true));
    return async () => {
      const answer = await fetch(`https://localhost:${PORT}/bench.Echo/Say`, { method: "POST", headers, body, client });
      if (!body.equals(await answer.bytes())) {
        throw new Error(`A call came back changed, with status ${answer.status}.`);
      }
    };
  });
  yield* compared("µs a call", micros(await medianMs(ROUNDS / 2, calls)));
  const batches = await medianMs(3, calls.map((call) => () => inParallel(ROUNDS / 2, WIDTH, call)));
  yield* compared(`calls a second, ${WIDTH} at once`, batches.map((ms) => ROUNDS / 2 * 1000 / ms));
};

for (const check of [events, websocket, grpc]) check.variation = { places: OWN_PLACES };
