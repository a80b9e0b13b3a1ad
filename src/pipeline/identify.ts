/** From a login to its agent's policy and its job. An agent has no say in which job that is. */
import { type Header, headerValue, type HttpResponse } from "../http/message.ts";
import type { Job } from "../jobs/job.ts";
import type { Policy } from "../policy/policy.ts";
import { ANY_AGENT } from "../policy/tokens.ts";
import { shortId } from "../short_id.ts";
import { type Agents, type Login, readLogin } from "./agents.ts";
import { CHALLENGE } from "./responses.ts";
import type { Services } from "./services.ts";

export interface Sender {
  login?: Login;
  policy: Policy;
  job: Job;
}

/** Nothing for a login that is no agent's. It waits only for a token that is new to it, and then may reject. */
export function identify(
  login: Login | undefined,
  services: Services,
): Sender | undefined | Promise<Sender | undefined> {
  const policy = services.agents.identify(login);
  const job = login && !policy?.tokens.length ? services.jobs.withToken(login.tokenHash) : undefined;
  return job instanceof Promise ? job.then((job) => senderOf(login, job, services)) : senderOf(login, job, services);
}

function senderOf(
  login: Login | undefined,
  job: Job | undefined,
  { agents, jobs, warn }: Services,
): Sender | undefined {
  const policy = policyOf(login, job, agents);
  if (policy) return { login, policy, job: job ?? jobs.of(policy.agent) };
  if (job?.state.expired) warn(`The token of the job ${shortId(job.id)} is refused, since it has expired.`);
  else if (job && agents.identify()) {
    warn(
      `The token of the job ${
        shortId(job.id)
      } is refused. The policy has no tokens, so its agent could leave the job ` +
        "by not logging in. Give it one with: crabtrap token",
    );
  }
}

/** The policy that is in force for this login now, if it is still good. */
export function policyOf(login: Login | undefined, job: Job | undefined, agents: Agents): Policy | undefined {
  const begun = job?.state.begun;
  if (begun?.kind !== "token") return agents.identify(login);
  if (job!.state.expired || ![begun.agent, ANY_AGENT].includes(login!.name)) return undefined;
  return agents.policies.find(({ agent, tokens }) => agent === begun.agent && tokens.length > 0);
}

/**
 * The response to a request that is no agent's. Many clients first try without a login, so only a wrong one is noted.
 * It gets no record, and no text of its own is kept, so that a stranger can fill neither the journal nor the log.
 */
export function challenge(headers: Header[], { agents, metrics, warn }: Services): HttpResponse {
  if (headerValue(headers, "proxy-authorization") === undefined) return CHALLENGE;
  const name = readLogin(headers)?.name;
  const agent = agents.policies.find(({ agent }) => agent === name)?.agent;
  metrics.countRefusedLogin(agent ?? "");
  warn(agent ? `A login as ${agent} was refused: its token is not valid.` : "A login that is no agent's was refused.");
  return CHALLENGE;
}
