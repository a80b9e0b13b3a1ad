/** `confine`: once a job has been allowed a request under `after`, it may reach only what is under `only`. */
import { type Decision, denial } from "../policy/decision.ts";
import type { Confinement, Policy } from "../policy/policy.ts";
import type { Rule, Rules } from "../policy/rules.ts";
import type { Read } from "../request/facts.ts";
import { type RequestView, writtenRequest } from "../request/view.ts";
import { DEFAULT_PORT } from "../request/url.ts";
import { shortId } from "../short_id.ts";
import { shortened } from "../text.ts";

const MAX_URL_LENGTH = 2000;

export interface Confined {
  /** The denial or the ask, if the job is shut out of where this request goes. */
  refusal?: Decision;
  confine: NonNullable<Decision["confine"]>;
}

/** Throws `UnreadableBody`. */
export async function confinedBy(request: RequestView, policy: Policy): Promise<Confined> {
  const { reads = [] } = request.job;
  const confined: Confined = { confine: { reads: [], shutOutBy: [] } };
  for (const entry of policy.confine) {
    for (const { name } of await matching(entry.after, request)) {
      if (!reads.some(({ rule }) => rule === name)) confined.confine.reads.push(name);
    }
    if (await isWithin(entry.only, request)) continue;
    const read = await confiningRead(entry, reads);
    if (!read) confined.confine.shutOutBy.push(...entry.after.all.map(({ name }) => name));
    else if (confined.refusal?.decision !== "deny") confined.refusal = refusal(entry, read, request);
  }
  return confined;
}

/** The decision of the rules or the judge, under a confinement that has not denied the request outright. */
export function underConfinement(decision: Decision, { refusal, confine }: Confined): Decision {
  return {
    ...decision,
    ...decision.decision !== "deny" && refusal,
    confine: { ...confine, shutOut: refusal !== undefined },
  };
}

/** What a job has read once this request is allowed, beside what it had. */
export function readsOf(
  { shown: { method, url } }: RequestView,
  { confine }: Pick<Decision, "confine">,
  id?: string,
): Read[] {
  return [...new Set(confine?.reads)].map((rule) => ({ rule, method, url: shortened(url, MAX_URL_LENGTH), id }));
}

/** What a job has read that was allowed these requests. */
export async function readsAfter(requests: RequestView[], policy: Policy): Promise<Read[]> {
  const reads = requests.map(async (request) => readsOf(request, await confinedBy(request, policy)));
  return (await Promise.all(reads)).flat();
}

/** A tunnel that is not read may carry any request for its host. */
async function matching(after: Rules, request: RequestView): Promise<Rule[]> {
  if (request.method !== "CONNECT") return await after.match(request);
  return [after.covering(request.url)].filter((rule) => rule !== undefined);
}

async function isWithin(only: Rules, request: RequestView): Promise<boolean> {
  if (request.method !== "CONNECT") return (await only.match(request)).length > 0;
  const { host, port } = request.url;
  return only.all.some(({ pattern, methods, when }) =>
    !methods && !when && !pattern.query && pattern.host === host &&
    (pattern.port ?? DEFAULT_PORT[pattern.scheme]) === port &&
    pattern.segments?.length === 1 && pattern.segments[0].is === "any depth"
  );
}

/** A read is known by its rule's name, and by its URL, so that rewriting the rule releases no job. */
async function confiningRead({ after }: Confinement<Rules>, reads: Read[]): Promise<Read | undefined> {
  for (const read of reads) {
    if (after.all.some(({ name }) => name === read.rule)) return read;
    if ((await matching(after, writtenRequest(read.method, read.url))).length > 0) return read;
  }
}

function refusal({ otherwise }: Confinement<Rules>, { method, url, id }: Read, request: RequestView): Decision {
  const reason = `This job is confined, since it was allowed ${method} ${shortened(url, 200)}` +
    `${id ? ` (${shortId(id)})` : ""}, and this request is not among what it may still reach.`;
  // Nobody can approve what they cannot read.
  const asks = otherwise === "ask" && request.method !== "CONNECT";
  return denial("confined", reason, asks ? { decision: "ask" } : {});
}
