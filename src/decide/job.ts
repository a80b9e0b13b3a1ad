/** Refusals that rest on a job's state alone. */
import { type Decision, denial } from "../policy/decision.ts";
import type { Policy } from "../policy/policy.ts";
import type { RequestView } from "../request/view.ts";
import { number } from "../text.ts";
import { meteredApi } from "../usage/apis.ts";

const STOPPED = denial("stopped", "This job has been stopped.");

export function refusedForJob({ job, method, url }: RequestView, { budget }: Policy): Decision | undefined {
  if (job.stopped) return STOPPED;
  if (budget === undefined || (job.tokens ?? 0) < budget || !meteredApi(method, url)) return undefined;
  return denial("budget", `This job has spent ${number(job.tokens!)} tokens, and its budget is ${number(budget)}.`);
}
