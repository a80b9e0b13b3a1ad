/** Gives the admin API what it works with. */
import type { Backend, ProxyControl } from "../admin/backend.ts";
import { openAuditReader } from "../audit/reader.ts";
import { UserError } from "../errors.ts";
import { markStopped } from "../eval/keep.ts";
import { jobLogAt } from "../jobs/log.ts";
import { lazily, lazyImport } from "../lazily.ts";
import { policyThatDecided, saveChange } from "./allow.ts";
import { orderProxies } from "./control.ts";
import { openJudge } from "./judge.ts";
import type { Settings } from "./settings.ts";
import { warn } from "./threads.ts";

/** What it opens is added to `held`. */
export function adminBackend(settings: Settings, proxy: ProxyControl, held: AsyncDisposableStack): Backend {
  const evals: Backend["evals"] = new Map();
  const log = lazily(async () => {
    const reader = held.use(await openAuditReader(settings, warn));
    held.defer(async () => {
      for (const id of evals.keys()) await markStopped(reader.sql, id, "crabtrap was stopped");
    });
    return reader;
  });
  return {
    proxy,
    log,
    evals,
    embedded: !settings.databaseUrl,
    judge: lazyImport(() => openJudge(settings)),
    jobs: lazily(async () => jobLogAt(settings, (await log()).sql)),
    policyFiles: {
      thatDecided: policyThatDecided,
      async apply({ file, files }, change) {
        await saveChange(file, change);
        const reports = await orderProxies(settings.home, { reload: true, using: files[0] });
        const failed = reports.find(({ error }) => error);
        if (failed) throw new UserError(`The change is saved, and not in force: ${failed.error}`);
        return reports.length > 0;
      },
    },
  };
}
