/** The first process in the sandbox. It is trusted with nothing: the command can do all that it can. */
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { PASSED_ON, runChild } from "./child.ts";
import { BRIDGE_PORT, CONTROL_SOCKET, LINK_FOLDER, type Order, type Plan, splice } from "./link.ts";

/** Loaded at the first connection, so that the command starts sooner. */
const bridge = () => import("./bridge.ts");

export default async function inside(): Promise<number> {
  // Those sent to the whole process group reach the command by themselves. A handler also undoes, for the command,
  // the ignoring that we inherit.
  for (const signal of PASSED_ON) Deno.addSignalListener(signal, () => {});
  const server = createServer({ allowHalfOpen: true, noDelay: true });
  await once(server.listen({ host: "127.0.0.1", port: BRIDGE_PORT, backlog: 4096 }), "listening");

  const exit = Promise.withResolvers<number>();
  let passOn: (signal: Deno.Signal) => void;
  const start = (plan: Plan): void => {
    server.on("connection", async (client) => {
      client.on("error", () => {});
      await (await bridge()).serveClient(client, plan);
    });
    exit.resolve(runChild(plan.command, plan.env, (kill) => passOn = kill));
  };
  const control = connect(join(LINK_FOLDER, CONTROL_SOCKET));
  createInterface(control).on("line", (line) => {
    const order: Order = JSON.parse(line);
    if ("start" in order) start(order.start);
    else if ("signal" in order) passOn(order.signal);
    else admit(order.visitor);
  });
  return await exit.promise.catch((error) => new Promise((resolve) => control.end(error.message, () => resolve(2))));
}

async function admit(port: number): Promise<void> {
  const own = await (await bridge()).ownServer("localhost", port);
  const visitor = connect({ path: join(LINK_FOLDER, `${port}`), allowHalfOpen: true });
  if (own) splice(own, visitor);
  else visitor.on("error", () => {}).end().resume();
}
