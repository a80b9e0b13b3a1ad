/** The thread that serves the admin API and the dashboard. */
import type { Hono } from "hono";
import type { ProxyControl } from "../admin/backend.ts";
import type { SsoSettings } from "../admin/sso_settings.ts";
import { lazily } from "../lazily.ts";
import { listenForAdmins } from "./admin_listener.ts";
import type { Settings } from "./settings.ts";
import { serveThread } from "./threads.ts";

export interface AdminStart {
  settings: Settings;
  listen: { host: string; port: number };
  token: string;
  code: string;
  sso?: SsoSettings;
}

const held = new AsyncDisposableStack();

const calls = {
  /** Returns where it listens. The app is loaded by the first call, so that a proxy that nobody watches stays small. */
  start(
    { settings, listen, token, code, sso }: AdminStart,
    proxy: ProxyControl,
  ): Promise<{ host: string; port: number }> {
    const app = lazily(async (): Promise<Hono> => {
      const [{ adminApp }, { Logins }, { adminBackend }] = await Promise.all([
        import("../admin/app.ts"),
        import("../admin/login.ts"),
        import("./admin_backend.ts"),
      ]);
      const backend = adminBackend(settings, proxy, held);
      const logins = new Logins(token, code, settings.home, async () => (await backend.log()).sql);
      return adminApp(backend, logins, sso && (await import("../admin/sso.ts")).ssoApp(sso, backend, logins));
    });
    return listenForAdmins(listen, async (request) => (await app()).fetch(request));
  },

  /** It may be holding the embedded database, which must be closed cleanly. */
  stop: (): Promise<void> => held.disposeAsync(),
};

export type AdminThread = typeof calls;

serveThread(calls);
