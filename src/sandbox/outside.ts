/** `run`'s end of the link: it starts the bridge, gives it orders, and serves the published ports. */
import { once } from "node:events";
import { createServer, type ListenOptions, type Server, type Socket } from "node:net";
import { join } from "node:path";
import { causeOf, UserError } from "../errors.ts";
import { outliveWrites } from "../http/sockets.ts";
import { type BridgeOrder, type BridgeResult, CONTROL_SOCKET, LINK_VARIABLE, splice } from "./link.ts";

export class BridgeProcess implements AsyncDisposable {
  #stack = new AsyncDisposableStack();
  #control = Promise.withResolvers<Socket>();
  /** Nothing, if the bridge never started. It settles once every process of the sandbox has ended. */
  ended!: Promise<BridgeResult | undefined>;

  constructor(readonly link: string) {}

  /** The bridge loads while `run` does the rest, and waits for its first order. */
  async start([program, ...args]: string[]): Promise<void> {
    let said = Promise.resolve("");
    const server = await this.#listen({ path: join(this.link, CONTROL_SOCKET) }, (socket) => {
      // An order that crosses the bridge's exit breaks the socket, which must not cost the result.
      outliveWrites(socket);
      let heard = "";
      socket.setEncoding("utf8").on("error", () => {}).on("data", (text) => heard += text);
      said = new Promise((resolve) => {
        for (const event of ["end", "close"]) socket.on(event, () => resolve(heard));
      });
      server.close();
      this.#control.resolve(socket);
    });
    const env = { [LINK_VARIABLE]: this.link, DENO_NO_UPDATE_CHECK: "1" };
    const child = new Deno.Command(program, { args, env, stdin: "inherit" }).spawn();
    this.ended = child.status.then(async () => JSON.parse(await said || "null") ?? undefined);
    this.#stack.defer(async () => {
      this.#control.promise.then((socket) => socket.destroy());
      await this.ended;
    });
  }

  order(order: BridgeOrder): void {
    this.#control.promise.then((socket) => socket.writable && socket.write(`${JSON.stringify(order)}\n`));
  }

  /** The bridge calls back for each visitor. */
  async publish(port: number): Promise<void> {
    const waiting: Socket[] = [];
    await this.#listen({ path: join(this.link, `${port}`) }, (inside) => {
      const visitor = waiting.shift();
      if (visitor && !visitor.destroyed) splice(visitor, inside);
      else inside.destroy();
    });
    await this.#listen({ host: "127.0.0.1", port }, (visitor) => {
      waiting.push(visitor.on("error", () => {}));
      this.order({ visitor: port });
    }).catch((error) => {
      throw new UserError(
        `Cannot publish port ${port}: ${error.code === "EADDRINUSE" ? "it is in use" : causeOf(error)}.`,
      );
    });
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#stack.disposeAsync();
  }

  async #listen(where: ListenOptions, accept: (socket: Socket) => void): Promise<Server> {
    const server = createServer({ allowHalfOpen: true, noDelay: true }, accept);
    await once(server.listen(where), "listening");
    return this.#stack.adopt(server, () => void server.close());
  }
}
