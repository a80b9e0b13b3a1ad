/** Starts the admin thread beside a running proxy, and answers its calls. */
import { proxy as byReference } from "comlink";
import { join } from "node:path";
import type { ProxyControl } from "../admin/backend.ts";
import { readSsoSettings } from "../admin/sso_settings.ts";
import { causeOf, UserError } from "../errors.ts";
import { newToken } from "../policy/tokens.ts";
import { readUrl, spellAuthority } from "../request/url.ts";
import type { AdminThread } from "./admin_thread.ts";
import { loadedAgents } from "./control.ts";
import { parentFor } from "./judge.ts";
import type { RunningProxy } from "./proxy.ts";
import type { Settings } from "./settings.ts";
import { startThread } from "./threads.ts";

export interface Address {
  host: string;
  port: number;
}

export interface RunningAdmin extends Address, AsyncDisposable {
  /** It logs in once. */
  link: string;
}

/** Beside a proxy, which then never connects to it for an agent. */
export async function startAdmin(
  settings: Settings,
  listen: Address,
  proxy: RunningProxy,
  droppedLines: () => Record<string, number>,
): Promise<RunningAdmin> {
  const { upstream, warn } = proxy.server.services;
  const admin = await startDashboard(settings, listen, controlOf(proxy, droppedLines), warn);
  upstream.dialler.own.add(admin.host, admin.port);
  return admin;
}

export async function startDashboard(
  settings: Settings,
  listen: Address,
  control: ProxyControl,
  warn: (text: string) => void,
): Promise<RunningAdmin> {
  const [token, code] = [adminToken(settings.home), newToken()];
  const sso = readSsoSettings(Deno.env.toObject(), settings.publicUrl);
  if (sso) sso.proxy = await parentFor(readUrl(sso.issuer), settings);
  let bound: Address | undefined;
  const thread = await startThread<AdminThread>("admin", warn, async (calls) => {
    // A thread that is started again keeps the port, and must not make a used link work again.
    const start = bound ? { listen: bound, code: newToken() } : { listen, code };
    bound = await calls.start({ settings, token, sso, ...start }, byReference(control));
  });
  const { host, port } = bound!;
  return {
    host,
    port,
    link: `http://${spellAuthority(host === "0.0.0.0" || host === "::" ? "localhost" : host, port)}/login?code=${code}`,
    [Symbol.asyncDispose]: () => thread[Symbol.asyncDispose](),
  };
}

function controlOf(proxy: RunningProxy, droppedLines?: () => Record<string, number>): ProxyControl {
  const { services } = proxy.server;
  return {
    agents: () => Promise.resolve(loadedAgents(proxy)),
    state: () =>
      Promise.resolve({
        counts: services.metrics.agents,
        refusedLogins: services.metrics.refusedLogins,
        judgeDown: proxy.judge?.down ?? false,
        backlogBytes: proxy.log.backlog(),
        droppedLines: droppedLines?.(),
        unready: proxy.unready(),
        warnings: proxy.log.warnings(),
      }),
    reload: () => Promise.resolve(proxy.reload()),
  };
}

/** The one that is set, or else the home's own, which is made on the first start. */
function adminToken(home: string): string {
  const given = Deno.env.get("CRABTRAP_ADMIN_TOKEN")?.trim();
  if (given) return given;
  const path = join(home, "admin-token");
  try {
    Deno.mkdirSync(home, { recursive: true, mode: 0o700 });
    using file = Deno.openSync(path, { create: true, write: true, mode: 0o600 });
    file.lockSync(true);
    if (file.statSync().size === 0) file.writeSync(new TextEncoder().encode(`${newToken()}\n`));
    return Deno.readTextFileSync(path).trim() || newToken();
  } catch (error) {
    throw new UserError(`Cannot keep the admin token in ${path}: ${causeOf(error)}. Set CRABTRAP_ADMIN_TOKEN.`);
  }
}
