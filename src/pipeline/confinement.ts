/**
 * Makes `confine` hold across connections and proxies. A read is logged before its request is sent. Bytes for anywhere
 * that a read would shut out leave only if the log, asked after they came, does not have that read. So they came before
 * any byte of what was read.
 */
import type { Buffer } from "node:buffer";
import { readsOf } from "../decide/confine.ts";
import { causeOf } from "../errors.ts";
import { isWhole } from "../http/body_stream.ts";
import type { HttpRequest } from "../http/message.ts";
import { type Decision, denial, Refusal, TRY_AGAIN } from "../policy/decision.ts";
import type { Permit } from "./authorize.ts";
import type { Context } from "./context.ts";

export const SHUT_OUT: Decision = denial("confined", "This job was confined while the request was being sent.");

const unknown = (error: unknown): Decision =>
  denial("unavailable", `Whether this job is confined cannot be known or kept: ${causeOf(error)}.`, TRY_AGAIN);

export const hasLoggedRead = ({ job }: Context, rule: string): boolean =>
  job.state.reads.some((read) => read.rule === rule);

/** For a request that is about to get its permit, or is reviewed. Its context is outdated afterwards, if the job has changed. */
export async function settleConfinement(decided: Decision, context: Context): Promise<Decision | undefined> {
  const { job, view, record, services: { jobs } } = context;
  try {
    if (decided.confine!.shutOutBy.length > 0 && job !== jobs.own) await jobs.refresh(job);
    const reads = readsOf(view, decided, record.id).filter(({ rule }) => !hasLoggedRead(context, rule));
    if (reads.length > 0 && !context.outdated) await jobs.confine(job, reads);
  } catch (error) {
    return unknown(error);
  }
}

/** Whether its job has read something since the permit that shuts it out. */
export function isShutOut({ decision, context: { job, record } }: Permit): boolean {
  return job.state.reads.some(({ rule, id }) => id !== record.id && decision.confine?.shutOutBy.includes(rule));
}

export function watchedForConfinement(permit: Permit, request: HttpRequest): HttpRequest {
  return isWhole(request.body) ? request : { ...request, body: untilShutOut(permit, request.body) };
}

/** The same bytes, which throw a `Refusal` in place of any that came after such a read. */
export function untilShutOut(permit: Permit, bytes: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  return permit.decision.confine?.shutOutBy.length ? checked(permit, bytes) : bytes;
}

async function* checked(permit: Permit, bytes: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  for await (const chunk of bytes) {
    await check(permit);
    yield chunk;
  }
  // Trailers come with the end.
  await check(permit);
}

async function check(permit: Permit): Promise<void> {
  const { job, record, services: { jobs } } = permit.context;
  const failure = job === jobs.own ? undefined : await jobs.refresh(job).catch(unknown);
  const refusal = isShutOut(permit) ? SHUT_OUT : failure;
  if (!refusal) return;
  record.overrule(refusal);
  throw new Refusal(refusal);
}
