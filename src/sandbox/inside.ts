/** The bridge's process. It lives in the outer sandbox, whose network the command shares, and starts the inner one. */
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { causeOf } from "../errors.ts";
import { outliveWrites } from "../http/sockets.ts";
import { ownServer, serveClient } from "./bridge.ts";
import { PASSED_ON } from "./child.ts";
import { DirectConnections } from "./direct.ts";
import { BRIDGE_PORT, type BridgeOrder, CONTROL_SOCKET, LINK_VARIABLE, type Plan, PROXY_SOCKET } from "./link.ts";
import { type BridgeResult, splice } from "./link.ts";
import { Mounter, succeeds } from "./mounter.ts";
import { Routes } from "./routes.ts";

export default async function inside(): Promise<number> {
  // A handler also undoes, for the command, the ignoring that we inherit.
  for (const signal of PASSED_ON) Deno.addSignalListener(signal, () => {});
  const link = Deno.env.get(LINK_VARIABLE)!;
  const control = connect(join(link, CONTROL_SOCKET));
  const orders = createInterface(control)[Symbol.asyncIterator]();
  const { done, value } = await orders.next();
  if (done) return 2;
  const bridge = new Bridge(JSON.parse(value).start, link);
  const obey = async (): Promise<never> => {
    await bridge.open();
    for await (const line of orders) await bridge.obey(JSON.parse(line));
    throw new Error("crabtrap has gone");
  };
  const result = await Promise.race([bridge.result, obey()]).catch((error): BridgeResult => ({
    fault: causeOf(error),
  }));
  await new Promise<void>((resolve) => control.end(`${JSON.stringify(result)}\n`, resolve));
  return 0;
}

class Bridge {
  #routes: Routes;
  #direct: DirectConnections;
  #result = Promise.withResolvers<BridgeResult>();
  #supervisor?: Socket;
  #mounter?: Mounter;
  readonly result = this.#result.promise;

  constructor(readonly plan: Plan, readonly link: string) {
    this.#routes = new Routes(join(link, PROXY_SOCKET), plan.login, plan.published);
    this.#routes.update(plan.places);
    this.#direct = new DirectConnections(this.#routes);
  }

  /** Returns once the command's sandbox is up. */
  async open(): Promise<void> {
    const { hostNetwork, programs } = this.plan;
    if (Deno.readLinkSync("/proc/self/ns/net") === hostNetwork) throw new Error("the network is the host's");
    // Every address becomes the sandbox's own, so that a connection to one that is written out is caught too.
    const ownsAll = programs.ip !== undefined &&
      await succeeds([programs.ip, "route", "add", "local", "default", "dev", "lo"]);
    const proxy = createServer({ allowHalfOpen: true, noDelay: true }, (client) => {
      serveClient(client.on("error", () => {}), this.#routes);
    });
    await once(proxy.listen({ host: "127.0.0.1", port: BRIDGE_PORT, backlog: 4096 }), "listening");
    await this.#direct.start(ownsAll);
    await this.#launch();
  }

  async obey(order: BridgeOrder): Promise<void> {
    if ("signal" in order) this.#supervisor!.write(`${order.signal}\n`);
    else if ("visitor" in order) await this.#admit(order.visitor);
    else if ("covers" in order) await Promise.all(order.covers.map((cover) => this.#mounter!.mount(cover)));
    else if ("places" in order) {
      this.#routes.update(order.places);
      await this.#direct.update();
    }
  }

  /** Ctrl-C ends bubblewrap but not the command, so the exit code comes from the supervisor. */
  async #launch(): Promise<void> {
    const server = createServer();
    await once(server.listen({ host: "127.0.0.1", port: 0 }), "listening");
    const [program, ...args] = this.plan.launch;
    const env = { ...this.plan.env, CRABTRAP_PORT: `${(server.address() as AddressInfo).port}` };
    const connected = once(server, "connection");
    const { status } = new Deno.Command(program, { args, env, clearEnv: true, stdin: "inherit" }).spawn();
    status.then(({ code, signal }) => {
      // The supervisor exits with 0 once it has reported.
      if (this.#supervisor || code === 0) return;
      this.#result.resolve(signal ? { code } : { fault: "bubblewrap could not lay out the files" });
    });
    const [supervisor] = await connected;
    server.close();
    this.#supervisor = supervisor.on("error", () => {});
    // A signal may be passed on just as it reports and exits.
    outliveWrites(supervisor);
    const lines = createInterface(supervisor).on("error", () => {}).on("line", (line) => {
      const [, kind, text] = /^(code|missing|fault) (.*)/.exec(line) ?? [];
      if (kind) this.#result.resolve(kind === "code" ? { code: Number(text) } : { [kind]: text } as BridgeResult);
    });
    supervisor.on("close", () => this.#result.resolve({ fault: "its first process was killed" }));
    // It has made its checks, and waits.
    if ((await once(lines, "line"))[0] !== "ready") return;
    const mounter = this.#mounter = new Mounter(this.plan.programs, this.plan.infoFile);
    await Promise.all(this.plan.links.map((link) => mounter.mount(link)));
    supervisor.write("go\n");
  }

  async #admit(port: number): Promise<void> {
    const own = await ownServer("localhost", port);
    const visitor = connect({ path: join(this.link, `${port}`), allowHalfOpen: true });
    if (own) splice(own, visitor);
    else visitor.on("error", () => {}).end().resume();
  }
}
