/** What a connection carries after a WebSocket handshake or a passthrough CONNECT: bytes, both ways. */
import type { Duplex } from "node:stream";
import type { Outcome } from "../audit/record.ts";
import { BodyStream, tapped } from "../http/body_stream.ts";
import type { Body } from "../http/message.ts";
import { closeGently } from "../http/sockets.ts";
import { writeBody } from "../http/writer.ts";

type Filter = (bytes: BodyStream) => Body;

/** Relays until both sides have ended, or one breaks off. */
export async function splice(
  agent: Duplex,
  origin: Duplex,
  outcome: Outcome,
  outward: Filter,
  inward: Filter,
): Promise<void> {
  try {
    await Promise.all([
      relay(tapped(outward(incoming(agent)), (chunk) => outcome.bytes_sent += chunk.length), origin),
      relay(tapped(inward(incoming(origin)), (chunk) => outcome.bytes_received += chunk.length), agent),
    ]);
  } finally {
    closeGently(origin);
  }
}

function incoming(socket: Duplex): BodyStream {
  const stream = new BodyStream(socket);
  socket.on("data", (chunk) => stream.push(chunk)).on("end", () => stream.end());
  socket.on("close", () => stream.end(new Error("the connection broke off"))).resume();
  if (!socket.readable) stream.end();
  return stream;
}

async function relay(from: Body, to: Duplex): Promise<void> {
  await writeBody(to, from);
  to.end();
}
