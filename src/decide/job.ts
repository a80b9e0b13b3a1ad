/** Refusals that rest on a job's state alone. */
import { type Decision, denial } from "../policy/decision.ts";
import type { Policy } from "../policy/policy.ts";
import type { RequestView } from "../request/view.ts";
import { number } from "../text.ts";
import { meteredApi } from "../usage/apis.ts";
import { isUncountedCall } from "../usage/uncounted.ts";

export const STOPPED: Decision = denial("stopped", "This job has been stopped.");
const UNCOUNTED = denial("budget", "This job has a budget, and the tokens of this kind of call cannot be counted.");

export function refusedForJob(request: RequestView, { budget }: Policy): Decision | undefined {
  const { job, method, url } = request;
  if (job.stopped) return STOPPED;
  if (budget === undefined) return undefined;
  if (!meteredApi(method, url)) return isUncountedCall(request) ? UNCOUNTED : undefined;
  if ((job.tokens ?? 0) < budget) return undefined;
  return denial("budget", `This job has spent ${number(job.tokens!)} tokens, and its budget is ${number(budget)}.`);
}
