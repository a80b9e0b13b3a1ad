import { orderProxies, type Report } from "../app/control.ts";
import type { Settings } from "../app/settings.ts";
import { UserError } from "../errors.ts";
import { jsonLine, notice, print, printable } from "./output.ts";
import { localUser } from "./settings.ts";

/** Set for a command under `run`. The sandbox is what keeps it from its policy; this only lets it be told so. */
export const UNDER_RUN = "CRABTRAP_UNDER_RUN";

export default async function reload(options: Settings & { format: "text" | "json" }): Promise<void> {
  refuseUnderRun("reload");
  const reports = await orderProxies(options.home, { reload: true, by: localUser() });
  for (const { agents, error } of reports) {
    for (const { agent, file, hash } of agents) {
      if (options.format === "json") await print(jsonLine({ agent, file, hash, reloaded: !error, error }));
      else if (!error) await print(printable(`Reloaded ${agent} from ${file}`));
    }
  }
  if (reports.length === 0) notice(`No proxy is running in ${options.home}.`);
  throwFailures(reports);
}

export function refuseUnderRun(command: string): void {
  if (!Deno.env.has(UNDER_RUN)) return;
  throw new UserError(
    `An agent cannot change its own policy. Ask the user to run "crabtrap ${command}" in another terminal.`,
  );
}

export function throwFailures(reports: Report[]): void {
  const errors = new Set(reports.flatMap(({ error }) => error ?? []));
  if (errors.size > 0) throw new UserError(`${[...errors].join("\n")}\nThere, the earlier policy stays in force.`);
}
