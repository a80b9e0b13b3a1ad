/** Sends allowed requests to their origins, over pooled connections. */
import { isWhole } from "../http/body_stream.ts";
import type { HttpRequest, HttpResponse } from "../http/message.ts";
import { Silence } from "../http/reader.ts";
import { type Destination, Dialler, type Network } from "./dial.ts";
import { OriginFailure } from "./failure.ts";
import { type Caller, Http1Connection, type Keeper } from "./http1.ts";

const MAX_IDLE_PER_ORIGIN = 256;
/** These change nothing at the origin, so they alone may be sent again when a pooled connection turns out dead. */
const SAFE_METHODS = ["GET", "HEAD", "OPTIONS"];

export class Upstream {
  #dialler: Dialler;
  #idle = new Map<string, Http1Connection[]>();

  constructor(network: Network) {
    this.#dialler = new Dialler(network);
  }

  /** Throws `AddressRefused` or `OriginFailure`. */
  async send(request: HttpRequest, destination: Destination, caller: Caller): Promise<HttpResponse> {
    const key = `${destination.url.origin} ${destination.agent}`;
    let pooled = this.#take(key, destination);
    while (true) {
      const connection = pooled ?? new Http1Connection(await this.#dialler.open(destination), this.#keeper(key));
      try {
        if (caller.hangup.happened) throw new Error("the agent hung up");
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

  close(): void {
    for (const connection of [...this.#idle.values()].flat()) connection.close();
  }

  /** The address is checked again, since the policy may have changed while the connection waited. */
  #take(key: string, { permits }: Destination): Http1Connection | undefined {
    for (let connection; (connection = this.#idle.get(key)?.pop());) {
      if (connection.reusable && permits(connection.link.address)) return connection;
      connection.close();
    }
  }

  #keeper(key: string): Keeper {
    return {
      keep: (connection) => {
        if (this.#idle.getOrInsertComputed(key, () => []).push(connection) > MAX_IDLE_PER_ORIGIN) connection.close();
      },
      forget: (connection) => {
        const others = this.#idle.get(key)?.filter((idle) => idle !== connection);
        if (others?.length) this.#idle.set(key, others);
        else this.#idle.delete(key);
      },
    };
  }
}
