/** Runs a command in a sandbox whose only way out is the proxy's Unix socket. */
import { once } from "node:events";
import { createServer, type ListenOptions, type Server, type Socket } from "node:net";
import { join } from "node:path";
import { causeOf, UserError } from "../errors.ts";
import { BASH, bubblewrapArguments, type View } from "./bubblewrap.ts";
import { onSignals, PASSED_ON, runChild } from "./child.ts";
import { CONTROL_SOCKET, type Order, type Plan, splice } from "./link.ts";
import { terminalFilter } from "./seccomp.ts";
import { selfCommand } from "./self.ts";

/**
 * Ctrl-C reaches bwrap too, which would die of it, and take the command along before that could clean up.
 * Deno leaves the Unix sockets of `node:net` open across `exec`, and the database's may be among them. Closing those
 * takes bash, since dash knows no descriptor past 9.
 */
const LAUNCH = `trap '' ${PASSED_ON.join(" ")}
for open in /proc/self/fd/*; do
  fd=\${open##*/}
  if ((fd > 2)) && [[ -S $open ]]; then exec {fd}>&-; fi
done
exec {filter}<"$0"
exec bwrap --seccomp "$filter" "$@"`;

/** The proxy must be listening in `linkFolder` already. Returns the command's exit code. */
export async function runIsolated(plan: Plan, view: View, linkFolder: string, published: number[]): Promise<number> {
  await using servers = new AsyncDisposableStack();
  const listen: Listen = async (where, accept) => {
    const server = createServer({ allowHalfOpen: true, noDelay: true }, accept);
    await once(server.listen(where), "listening");
    return servers.adopt(server, () => void server.close());
  };
  const control = Promise.withResolvers<Socket>();
  const order = (order: Order): void => void control.promise.then((to) => to.write(`${JSON.stringify(order)}\n`));
  order({ start: plan });
  let complaint: Promise<unknown> | undefined;
  const controlServer = await listen({ path: join(linkFolder, CONTROL_SOCKET) }, (socket) => {
    complaint = new Promise((resolve) =>
      socket.once("data", resolve).on("end", resolve).on("error", () => resolve(""))
    );
    controlServer.close();
    control.resolve(socket);
  });
  for (const port of published) await publish(port, linkFolder, listen, order);

  const filter = join(linkFolder, "filter");
  Deno.writeFileSync(filter, terminalFilter());
  const bwrap = [...BASH, LAUNCH, filter, ...bubblewrapArguments(view, linkFolder), "--"];
  const code = await runChild(
    [...bwrap, ...selfCommand(), "inside"],
    { ...plan.env, DENO_NO_UPDATE_CHECK: "1" },
    () => onSignals((signal) => order({ signal })),
  );
  if (!complaint) throw new UserError("The sandbox did not start. To run the command without one, add --no-isolate.");
  const said = await complaint;
  if (said) throw new UserError(`${said}`);
  return code;
}

type Listen = (where: ListenOptions, accept: (socket: Socket) => void) => Promise<Server>;

/** The inside calls back for each visitor. Were we to dial a socket of its making, a symlink could send us anywhere. */
async function publish(port: number, linkFolder: string, listen: Listen, order: (order: Order) => void): Promise<void> {
  const waiting: Socket[] = [];
  await listen({ path: join(linkFolder, `${port}`) }, (inside) => {
    const visitor = waiting.shift();
    if (visitor && !visitor.destroyed) splice(visitor, inside);
    else inside.destroy();
  });
  await listen({ host: "127.0.0.1", port }, (visitor) => {
    waiting.push(visitor.on("error", () => {}));
    order({ visitor: port });
  }).catch((error) => {
    throw new UserError(
      `Cannot publish port ${port}: ${error.code === "EADDRINUSE" ? "it is in use" : causeOf(error)}.`,
    );
  });
}
