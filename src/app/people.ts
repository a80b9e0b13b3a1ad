/** Connects a proxy to the people thread, which starts only once it is needed. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { CertificateAuthority } from "../ca/authority.ts";
import { causeOf, UserError } from "../errors.ts";
import { lazily } from "../lazily.ts";
import type { AlertSettings } from "../people/alerts.ts";
import { Approvals } from "../pipeline/approvals.ts";
import { readUrl } from "../request/url.ts";
import { shortId } from "../short_id.ts";
import { shortened } from "../text.ts";
import { parentFor } from "./judge.ts";
import type { PeopleThread } from "./people_thread.ts";
import type { Settings } from "./settings.ts";
import { startThread, type Thread } from "./threads.ts";

export interface People extends AsyncDisposable {
  approvals: Approvals;
  /** Where a webhook is set. `dashboard` is the address that its links lead to, unless there is a public one. */
  startAlerts(dashboard?: string): Promise<void>;
  logReload(by: string): void;
}

export function openPeople(settings: Settings, authority: CertificateAuthority, warn: (text: string) => void): People {
  const webhook = Deno.env.get("CRABTRAP_WEBHOOK_URL")?.trim();
  if (webhook && readUrl(webhook).fault) {
    throw new UserError("CRABTRAP_WEBHOOK_URL must be a URL that begins with https://.");
  }
  const { home, databaseUrl } = settings;
  let thread: Thread<PeopleThread> | undefined;
  let alerts: AlertSettings | undefined;
  const started = lazily(async () =>
    thread = await startThread<PeopleThread>("people", warn, async (calls) => {
      await calls.open({ home, databaseUrl });
      if (alerts) await calls.alert(alerts);
    })
  );
  // Marker file: until an appeal exists, denials skip the database lookup.
  const appealed = join(home, "appealed");
  const approvals = new Approvals({
    key: authority.deriveKey("approvals"),
    store: {
      ask: async (digest, question) => await (await started()).calls.ask(digest, question),
      takeReply: async (digest) => await (await started()).calls.takeReply(digest),
      async appeal(agent, id, justification) {
        Deno.writeTextFileSync(appealed, "");
        return await (await started()).calls.appeal(agent, id, justification);
      },
    },
    mayHaveAppeals: () => databaseUrl !== undefined || existsSync(appealed),
    waiting({ id, agent, method, url }) {
      const what = url ? `${method} ${shortened(url, 200)}` : "An appeal";
      warn(
        `crabtrap: ${what} of ${agent} is waiting for approval. See it with "crabtrap approvals", then: crabtrap approve ${
          shortId(id)
        } (or reject)`,
      );
    },
  });
  /** On a thread that ends with it, so that a `run` does not hold the embedded database from then on. */
  async function logReload(by: string): Promise<void> {
    await using brief = await startThread<PeopleThread>("people", warn);
    await brief.calls.logReload({ home, databaseUrl }, by);
  }
  let logged = Promise.resolve();
  return {
    approvals,
    logReload(by) {
      logged = logged.then(() => logReload(by)).catch((error) =>
        warn(`The reload by ${by} is not in the log of changes: ${causeOf(error)}`)
      );
    },
    async startAlerts(dashboard) {
      if (!webhook) return;
      const proxy = await parentFor(readUrl(webhook), settings);
      const { calls } = await started();
      await calls.alert(alerts = { webhook, dashboard: settings.publicUrl ?? dashboard, proxy });
    },
    async [Symbol.asyncDispose]() {
      await logged;
      await thread?.[Symbol.asyncDispose]();
    },
  };
}
