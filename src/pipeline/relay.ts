/** What a connection carries after a WebSocket handshake or a passthrough CONNECT: bytes, both ways. */
import type { Duplex } from "node:stream";
import { BodyStream, tapped } from "../http/body_stream.ts";
import type { Body, HttpResponse } from "../http/message.ts";
import { closeGently } from "../http/sockets.ts";
import { writeBody } from "../http/writer.ts";
import { paced } from "../turns.ts";
import { attachToMessages } from "./attach.ts";
import type { Permit } from "./authorize.ts";
import { untilShutOut } from "./confinement.ts";
import { withHostedDecided } from "./hosted_messages.ts";
import { inspectChannel } from "./inspect.ts";
import { meteredBytes } from "./usage.ts";

/** Frames can be six bytes long, and each is a piece of work. */
const FRAMES_A_TURN_BYTES = 16 * 1024;

/** Sends a response that has a channel, and relays until both sides have ended, or one breaks off. */
export async function relay(permit: Permit, response: HttpResponse): Promise<void> {
  const { view, policy, scanner, context: { exchange, record } } = permit;
  const origin = response.channel!;
  try {
    if (exchange.hangup.happened) throw new Error(exchange.hangup.cause);
    record.respond(response.status);
    const agent = exchange.switchProtocols!(response);
    const scanned = view.websocket
      ? scanner.messages(paced(incoming(agent), policy.agent, FRAMES_A_TURN_BYTES))
      : paced(incoming(agent), policy.agent);
    const outward = view.hosted ? withHostedDecided(scanned, permit.context) : scanned;
    const inward = inspectChannel(permit, meteredBytes(permit.context, paced(incoming(origin), policy.agent)));
    await Promise.all([
      copy(
        tapped(
          attachToMessages(permit, untilShutOut(permit, outward)),
          (chunk) => record.outcome.bytes_sent += chunk.length,
        ),
        origin,
      ),
      copy(tapped(inward, (chunk) => record.outcome.bytes_received += chunk.length), agent),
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

async function copy(from: Body, to: Duplex): Promise<void> {
  await writeBody(to, from);
  to.end();
}
