/** Sends allowed requests to their origins, over pooled connections. */
import { descriptorShares } from "../descriptors.ts";
import { isWhole } from "../http/body_stream.ts";
import { Silence } from "../http/deadline.ts";
import { type HttpRequest, type HttpResponse, NO_BODY } from "../http/message.ts";
import { lazyImport } from "../lazily.ts";
import type { Caller, Keeper, OriginConnection } from "./connection.ts";
import type { Destination, Dialler, Purpose } from "./dial.ts";
import { DialQueue } from "./dial_queue.ts";
import { OriginFailure, Withdrawn } from "./failure.ts";
import { Http1Connection } from "./http1.ts";

const http2 = lazyImport(() => import("./http2.ts"));

const MAX_IDLE_PER_ORIGIN = 256;
/** These change nothing at the origin, so they alone may be sent again when a pooled connection turns out dead. */
const SAFE_METHODS = ["GET", "HEAD", "OPTIONS"];

export class Upstream {
  /** Those that can take a request, as a busy HTTP/2 connection can too. */
  #idle = new Map<string, OriginConnection[]>();
  #idleCount = 0;
  #dials = new DialQueue();

  constructor(readonly dialler: Dialler) {}

  /** Throws `AddressRefused`, `Withdrawn` or `OriginFailure`, as `tunnel` does. */
  async send(request: HttpRequest, destination: Destination, caller: Caller): Promise<HttpResponse> {
    const purpose = request.upgrade ? "websocket" : caller.http2 ? "h2" : "http/1.1";
    const key = `${purpose} ${destination.url.origin} ${destination.agent}`;
    stopIfGone(caller);
    let pooled = this.#take(key, destination);
    while (true) {
      const connection = pooled ?? await this.#open(key, destination, purpose, caller);
      confirm(destination, () => connection.close());
      try {
        stopIfGone(caller);
        return await connection.send(request, caller);
      } catch (error) {
        connection.close();
        const again = pooled && SAFE_METHODS.includes(request.method) && isWhole(request.body);
        if (!again || error instanceof Silence || caller.hangup.happened) {
          throw new OriginFailure(`No response from ${destination.url.origin}`, error);
        }
        pooled = undefined;
      }
    }
  }

  /** A connection whose bytes pass unread, as the response to the CONNECT that asked for it. */
  async tunnel(destination: Destination): Promise<HttpResponse> {
    const { socket } = await this.dialler.open(destination, "bytes");
    confirm(destination, () => socket.destroy());
    return { status: 200, reason: "Connection established", headers: [], body: NO_BODY, trailers: [], channel: socket };
  }

  close(): void {
    for (const connection of [...this.#idle.values()].flat()) connection.close();
  }

  async #open(key: string, destination: Destination, purpose: Purpose, caller: Caller): Promise<OriginConnection> {
    const link = await this.#dials.run(destination.agent, destination.url.origin, () => {
      stopIfGone(caller);
      return this.dialler.open(destination, purpose);
    });
    if (!link.http2) return new Http1Connection(link, this.#keeper(key));
    const { Http2Connection } = await http2().catch((error) => {
      link.socket.destroy();
      throw new OriginFailure(`Cannot speak HTTP/2 to ${destination.url.origin}`, error);
    });
    return new Http2Connection(link, this.#keeper(key), destination.url, destination.agent);
  }

  /** The address is checked again, since the policy may have changed while the connection waited. */
  #take(key: string, { permits }: Destination): OriginConnection | undefined {
    for (let connection; (connection = this.#idle.get(key)?.pop());) {
      this.#idleCount--;
      const { address } = connection.link;
      if (connection.reusable && (address === undefined || permits(address))) return connection;
      connection.close();
    }
  }

  #keeper(key: string): Keeper {
    return {
      keep: (connection) => {
        this.#idleCount++;
        if (this.#idle.getOrInsertComputed(key, () => []).push(connection) > MAX_IDLE_PER_ORIGIN) connection.close();
        else if (this.#idleCount > descriptorShares().pooled) this.#idle.values().find((idle) => idle[0])![0].close();
      },
      forget: (connection) => {
        const before = this.#idle.get(key) ?? [];
        const others = before.filter((idle) => idle !== connection);
        this.#idleCount -= before.length - others.length;
        if (others.length > 0) this.#idle.set(key, others);
        else this.#idle.delete(key);
      },
    };
  }
}

function stopIfGone({ hangup }: Caller): void {
  if (hangup.happened) throw new Error("the agent hung up");
}

function confirm(destination: Destination, close: () => void): void {
  if (destination.confirms()) return;
  close();
  throw new Withdrawn();
}
