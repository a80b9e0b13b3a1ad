/** Folds a job's requests, so that the few that matter stand out. */
import type { AuditRecord } from "../audit/record.ts";
import { endpointOf } from "../request/endpoint.ts";
import type { Read } from "../request/facts.ts";

const MAX_HOSTS = 4;

/** Requests that follow each other: any that are routine, or the same other one again and again. */
export interface Step extends Pick<AuditRecord, "time" | "decision" | "code" | "reason"> {
  kind: "routine" | "denial" | "approval" | "push" | "confinement";
  count: number;
  first_id: string;
  last_id: string;
  endpoint: string;
  /** The first few that its requests went to. */
  hosts: string[];
}

export class Timeline {
  readonly steps: Step[] = [];

  constructor(private reads: Read[]) {}

  add(record: AuditRecord): void {
    const { id, time, url, decision, code, reason } = record;
    const [kind, endpoint] = [this.#kindOf(record), endpointOf(record)];
    let step = this.steps.at(-1);
    const repeats = kind === "denial" && step?.endpoint === endpoint && step.code === code;
    if (step?.kind !== kind || !(kind === "routine" || repeats)) {
      step = { kind, count: 0, first_id: id, last_id: id, time, decision, code, reason, endpoint, hosts: [] };
      this.steps.push(step);
    }
    step.count++;
    step.last_id = id;
    const host = url.split("/")[2] ?? url;
    if (step.hosts.length < MAX_HOSTS && !step.hosts.includes(host)) step.hosts.push(host);
  }

  #kindOf({ id, url, decision, decided_by, quiet }: AuditRecord): Step["kind"] {
    if (this.reads.some((read) => read.id === id)) return "confinement";
    if (decided_by === "person") return "approval";
    if (decision === "deny") return quiet ? "routine" : "denial";
    return url.endsWith("/git-receive-pack") ? "push" : "routine";
  }
}
