/** Connects a proxy to the people thread, which starts only once it is needed. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Authority } from "../ca/authority.ts";
import { UserError } from "../errors.ts";
import { lazily } from "../lazily.ts";
import { Approvals } from "../pipeline/approvals.ts";
import { readUrl } from "../request/url.ts";
import { shortened } from "../text.ts";
import { startThread, type Thread } from "./threads.ts";
import { parentFor } from "./judge.ts";
import { notice } from "../cli/output.ts";
import type { PeopleThread } from "./people_thread.ts";
import type { Settings } from "../cli/settings.ts";

export interface People extends AsyncDisposable {
  approvals: Approvals;
  /** Where a webhook is set. `dashboard` is the address that its links lead to, unless there is a public one. */
  startAlerts(dashboard?: string): Promise<void>;
}

export function openPeople(settings: Settings, authority: Authority, warn: (text: string) => void): People {
  const webhook = Deno.env.get("CRABTRAP_WEBHOOK_URL")?.trim();
  if (webhook && readUrl(webhook).fault) {
    throw new UserError("CRABTRAP_WEBHOOK_URL must be a URL that begins with https://.");
  }
  const { home, databaseUrl } = settings;
  let thread: Thread<PeopleThread> | undefined;
  const calls = lazily(async () => {
    thread = await startThread<PeopleThread>("people", notice);
    await thread.calls.open({ home, databaseUrl });
    // In a list, since awaiting the thread's own object would ask it for a `then`.
    return [thread.calls] as const;
  });
  /** It says that the embedded database is worth starting for a denial. */
  const appealed = join(home, "appealed");
  const approvals = new Approvals({
    key: authority.deriveKey("approvals"),
    desk: {
      ask: async (digest, question) => await (await calls())[0].ask(digest, question),
      takeAnswer: async (digest) => await (await calls())[0].takeAnswer(digest),
      async appeal(agent, id, justification) {
        Deno.writeTextFileSync(appealed, "");
        return await (await calls())[0].appeal(agent, id, justification);
      },
    },
    mayHaveAppeals: () => databaseUrl !== undefined || existsSync(appealed),
    waiting({ id, agent, method, url }) {
      const what = url ? `${method} ${shortened(url, 200)}` : "An appeal";
      warn(
        `crabtrap: ${what} of ${agent} is waiting for approval. See it with "crabtrap approvals", then: crabtrap approve ${id} (or reject)`,
      );
    },
  });
  return {
    approvals,
    async startAlerts(dashboard) {
      if (!webhook) return;
      const proxy = await parentFor(readUrl(webhook), settings);
      await (await calls())[0].alert({ webhook, dashboard: settings.publicUrl ?? dashboard, proxy });
    },
    async [Symbol.asyncDispose]() {
      await thread?.[Symbol.asyncDispose]();
    },
  };
}
