/** From `decide`'s answer to the final decision: limits, then people. */
import { type Decision, denial, isAppealable, type Limit } from "../policy/decision.ts";
import type { RequestView } from "../request/view.ts";
import type { AgentBody } from "./request_body.ts";
import type { Entry } from "./record_writer.ts";
import type { Exchange } from "./exchange.ts";

/** A request that nobody is asked about is settled without a wait. */
export function finalDecision(
  answer: Decision,
  view: RequestView,
  body: AgentBody,
  entry: Entry,
  exchange: Exchange,
): Decision | Promise<Decision> {
  if (isAppealable(answer)) {
    return view.searched || (body.empty && exchange.request.trailers.length === 0)
      ? afterAppeal(answer, view, entry)
      : answer;
  }
  if (answer.decision === "deny") return answer;
  return overLimit(answer, entry, true) ??
    (answer.decision === "ask" ? afterHold(answer, view, body, entry, exchange) : answer);
}

async function afterHold(
  { reason }: Decision,
  view: RequestView,
  body: AgentBody,
  entry: Entry,
  { hangup }: Exchange,
): Promise<Decision> {
  const { id, policy: { agent }, services: { approvals } } = entry;
  const question = { id, kind: "ask" as const, agent, reason, ...view.shown, ...body.kept(false, view.vault.scanner) };
  return await approvals.hold(await approvals.digestOf(agent, view), question, hangup);
}

async function afterAppeal(answer: Decision, view: RequestView, entry: Entry): Promise<Decision> {
  const { approvals } = entry.services;
  const digest = await approvals.digestOf(entry.policy.agent, view);
  // Over a limit, the approval is left for a later try.
  const granted = overLimit(answer, entry, false) ? undefined : await approvals.appealed(digest);
  if (!granted) entry.digest = digest;
  return (granted?.decision === "allow" ? overLimit(answer, entry, true) : undefined) ?? granted ?? answer;
}

/** A request that is within all of its limits may be counted against each. One that is refused counts against none. */
function overLimit(
  { limits = [] }: Decision,
  { policy, services: { counters } }: Entry,
  count: boolean,
): Decision | undefined {
  if (limits.length === 0 && !policy.limit) return undefined;
  const all = policy.limit ? [...limits, policy.limit] : limits;
  const key = ({ name }: Limit): string => `${policy.agent}: ${name}`;
  const [[retry_after, limit]] = all.map((limit) => [counters.wait(key(limit), limit), limit] as const).sort((
    [a],
    [b],
  ) => b - a);
  if (retry_after > 0) {
    return denial("guard", `The request is over the limit of ${limit.name}.`, { status: 429, retry_after });
  }
  if (count) { for (const counted of new Set(all.map(key))) counters.add(counted); }
}
