/** Folds a job's requests, so that the few that matter stand out. */
import type { Sql } from "postgres";
import type { AuditRecord } from "../audit/record.ts";
import type { JobSummary } from "../jobs/list.ts";
import type { JobLog } from "../jobs/log.ts";
import { endpointOf, operationOf } from "../request/endpoint.ts";
import type { Read } from "../request/facts.ts";
import { recordedPush } from "../request/git/push.ts";
import { shortened } from "../text.ts";
import { getRecord, listRecords } from "../traffic/queries.ts";

const MAX_HOSTS = 4;
const MAX_URL = 300;
/** Each takes a query of its own. */
const MAX_NAMED_PUSHES = 50;

/** Requests that follow each other: any that are routine, or the same other one again and again. */
export interface Step extends Pick<AuditRecord, "time" | "decision" | "code" | "reason"> {
  kind: "routine" | "denial" | "approval" | "push" | "confinement";
  count: number;
  first_id: string;
  last_id: string;
  /** How many of them a `quiet` rule denied. */
  quiet: number;
  /** The first one's method, URL without its query, and any operation. */
  request: string;
  /** The rule under `after` that it matched. */
  read?: string;
  /** What a push does. */
  refs?: string;
  /** The first few that its requests went to. */
  hosts: string[];
}

/** A job's last `limit` requests, oldest first. */
export async function timelineOf(
  sql: Sql,
  log: JobLog,
  { id: job, requests }: JobSummary,
  limit: number,
): Promise<Step[]> {
  if (requests === 0) return [];
  // A reset empties the job's own list of reads, and they still belong to its past.
  const [{ events }] = await log.read([{ id: job, cursor: 0 }]);
  const timeline = new Timeline(events.flatMap((event) => "read" in event && event.read ? [event.read] : []));
  for await (const page of listRecords(sql, { job, limit }, "counted")) for (const record of page) timeline.add(record);
  for (const step of timeline.steps.filter(({ request }) => isPush(request)).slice(-MAX_NAMED_PUSHES)) {
    const { body = "", body_partial } = await getRecord(sql, step.first_id) ?? {};
    const refs = recordedPush(body, !body_partial)?.push.refs ?? [];
    step.refs = shortened(refs.map(({ change, ref }) => `${change} ${ref}`).join(", "), MAX_URL);
  }
  return timeline.steps;
}

const isPush = (url: string): boolean => url.endsWith("/git-receive-pack");

class Timeline {
  readonly steps: Step[] = [];
  #lastEndpoint?: string;

  constructor(private reads: Read[]) {}

  add(record: AuditRecord): void {
    const { id, time, method, url, body, decision, code, reason, quiet } = record;
    const [kind, endpoint] = [this.#kindOf(record), endpointOf(record)];
    let step = this.steps.at(-1);
    const repeats = kind === "denial" && !isPush(url) && this.#lastEndpoint === endpoint && step?.code === code;
    if (step?.kind !== kind || !(kind === "routine" || repeats)) {
      const request = [method, shortened(url.replace(/^https:\/\/|\?.*/gs, ""), MAX_URL), operationOf(body)?.name].join(
        " ",
      ).trim();
      step = { kind, count: 0, quiet: 0, first_id: id, last_id: id, time, decision, code, reason, request, hosts: [] };
      step.read = this.reads.find((read) => read.id === id)?.rule;
      this.steps.push(step);
    }
    this.#lastEndpoint = endpoint;
    step.count++;
    if (quiet && decision === "deny") step.quiet++;
    step.last_id = id;
    const host = url.split("/")[2] ?? url;
    if (step.hosts.length < MAX_HOSTS && !step.hosts.includes(host)) step.hosts.push(host);
  }

  #kindOf({ id, url, decision, decided_by, quiet }: AuditRecord): Step["kind"] {
    if (this.reads.some((read) => read.id === id)) return "confinement";
    if (decided_by === "person") return "approval";
    if (decision === "deny") return quiet ? "routine" : "denial";
    return isPush(url) ? "push" : "routine";
  }
}
