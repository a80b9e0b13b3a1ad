/**
 * How `allow`, `reload` and `dashboard` reach the proxies that run in this home. Each listens on a socket in a folder
 * that only its user can enter, and that no sandbox sees.
 */
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { LoadedAgent } from "../admin/backend.ts";
import { socketFolder } from "../db/location.ts";
import { causeOf } from "../errors.ts";
import { within } from "../http/deadline.ts";
import type { RunningProxy } from "./proxy.ts";

const PREFIX = "proxy-";
const PATIENCE_MS = 15_000;
const IF_SUSPENDED = "If it is suspended, it answers when it resumes.";

/** With `using`, only a proxy that uses that file is meant. */
export interface Order {
  reload?: boolean;
  /** Who reloads, for the proxy's log of changes. Absent where the sender logs it. */
  by?: string;
  using?: string;
}

export interface Report {
  agents: LoadedAgent[];
  /** Why the order was not carried out. */
  error?: string;
  /** It did not answer, so the order may not even be meant for it. */
  silent?: true;
  /** Why it takes no requests now, if it takes none. */
  unready?: string;
  warnings?: string[];
}

export function takeOrders(home: string, proxy: RunningProxy): Disposable {
  const path = join(socketFolder(home), PREFIX + crypto.randomUUID().slice(0, 6));
  const listener = Deno.listen({ transport: "unix", path });
  accept(listener, proxy);
  return listener;
}

async function accept(listener: Deno.UnixListener, proxy: RunningProxy): Promise<void> {
  while (true) {
    try {
      // Whoever gave the order may have left, or the proxy may be stopping.
      answer(await listener.accept(), proxy).catch(() => {});
    } catch (error) {
      if (error instanceof Deno.errors.BadResource) return;
      // Descriptors have run out, for now.
      await sleep(250);
    }
  }
}

async function answer(connection: Deno.UnixConn, proxy: RunningProxy): Promise<void> {
  using _ = connection;
  await send(connection, await carryOut(await received(connection), proxy));
}

async function carryOut({ reload, by, using }: Order, proxy: RunningProxy): Promise<Report> {
  const { services } = proxy.server;
  if (using && !services.agents.policies.some(({ files }) => files.includes(using))) return { agents: [] };
  let error: string | undefined;
  try {
    if (reload) await proxy.reload();
    if (reload && by) proxy.logReload(by);
  } catch (thrown) {
    error = (thrown as Error).message;
  }
  return { agents: loadedAgents(proxy), error, unready: proxy.unready(), warnings: proxy.log.warnings() };
}

export function loadedAgents(proxy: RunningProxy): LoadedAgent[] {
  return proxy.server.services.agents.policies.map(({ agent, file, mode, hash, text, instructions, rules }) => ({
    agent,
    file,
    mode,
    hash,
    text,
    instructions,
    rules: rules.all.map(({ action, name, source }) => ({ action, name, source })),
  }));
}

/** A report from each proxy that the order is meant for. */
export async function orderProxies(home: string, order: Order): Promise<Report[]> {
  const folder = socketFolder(home);
  const names = [...Deno.readDirSync(folder)].map(({ name }) => name).filter((name) => name.startsWith(PREFIX));
  const reports = await Promise.all(names.map((name) => give(order, join(folder, name))));
  return reports.filter(({ agents, error }) => agents.length > 0 || error);
}

async function give(order: Order, path: string): Promise<Report> {
  try {
    using connection = await Deno.connect({ transport: "unix", path });
    await send(connection, order);
    return await within(PATIENCE_MS, received<Report>(connection));
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return { agents: [] };
    if (!(error instanceof Deno.errors.ConnectionRefused)) {
      return {
        agents: [],
        error: `A proxy of this home does not answer: ${causeOf(error)}. ${IF_SUSPENDED}`,
        silent: true,
      };
    }
    // Its proxy was killed.
    await Deno.remove(path).catch(() => {});
    return { agents: [] };
  }
}

async function send(connection: Deno.UnixConn, message: Order | Report): Promise<void> {
  await connection.writable.getWriter().write(new TextEncoder().encode(`${JSON.stringify(message)}\n`));
}

/** Reading to the stream's end would close the connection, so a message is one line. */
async function received<T>(connection: Deno.UnixConn): Promise<T> {
  const reader = connection.readable.pipeThrough(new TextDecoderStream()).getReader();
  let line = "";
  for (let next; !line.endsWith("\n") && !(next = await reader.read()).done;) line += next.value;
  return JSON.parse(line);
}
