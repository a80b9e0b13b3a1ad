/** A Unix socket has no reset. So the proxy ends a broken response with a mark, and the bridge resets its client. */
import type { Buffer } from "node:buffer";
import type { Socket } from "node:net";
import { reset } from "../http/sockets.ts";

export const BROKEN_OFF = "\n\0crabtrap: the response broke off\0\n";

/** Copies to a client, and passes on the other side's end or failure. */
export function passTo(client: Socket, from: Socket): void {
  let tail = "";
  from.on("error", () => reset(client)).on("end", () => tail === BROKEN_OFF && reset(client)).pipe(client);
  from.on("data", (data: Buffer) => {
    tail = (tail + data.toString("latin1", Math.max(0, data.length - BROKEN_OFF.length))).slice(-BROKEN_OFF.length);
  });
}
