/** The thread that serves the admin API and the dashboard. */
import type { Hono } from "hono";
import type { ProxyControl } from "../admin/backend.ts";
import type { SsoSettings } from "../admin/sso_settings.ts";
import { isWantOfDescriptors, NO_DESCRIPTORS } from "../descriptors.ts";
import { causeOf } from "../errors.ts";
import { lazyImport } from "../lazily.ts";
import { listenForAdmins } from "./admin_listener.ts";
import type { Settings } from "./settings.ts";
import { serveThread, warn } from "./threads.ts";

export interface AdminStart {
  settings: Settings;
  listen: { host: string; port: number };
  token: string;
  code: string;
  sso?: SsoSettings;
}

const held = new AsyncDisposableStack();

/** Anyone may read the response, so only the warning has the error. */
function notLoaded(error: unknown): Response {
  const short = isWantOfDescriptors(error);
  warn(`The admin API cannot be loaded: ${short ? NO_DESCRIPTORS : causeOf(error)}.`);
  return Response.json({ status: short ? NO_DESCRIPTORS : "the admin API cannot be loaded" }, { status: 503 });
}

const calls = {
  /** Returns where it listens. The app is loaded by the first call, so that a proxy that nobody watches stays small. */
  start(
    { settings, listen, token, code, sso }: AdminStart,
    proxy: ProxyControl,
  ): Promise<{ host: string; port: number }> {
    const app = lazyImport(async (): Promise<Hono> => {
      const [{ adminApp }, { Logins }, { adminBackend }] = await Promise.all([
        import("../admin/app.ts"),
        import("../admin/login.ts"),
        import("./admin_backend.ts"),
      ]);
      const backend = adminBackend(settings, proxy, held);
      const logins = new Logins(token, code, settings.home, async () => (await backend.log()).sql);
      return adminApp(backend, logins, sso && (await import("../admin/sso.ts")).ssoApp(sso, backend, logins));
    });
    return listenForAdmins(listen, (request) => app().then((app) => app.fetch(request), notLoaded));
  },

  /** It may be holding the embedded database, which must be closed cleanly. */
  stop: (): Promise<void> => held.disposeAsync(),
};

export type AdminThread = typeof calls;

serveThread(calls);
