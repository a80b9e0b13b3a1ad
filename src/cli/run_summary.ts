/** What `run` says of its command's requests once that has ended: first the denials that may have got in its way. */
import type { Announcement } from "../audit/record.ts";
import { isMendable } from "../pipeline/responses.ts";
import { offerFor } from "../presets/offer.ts";
import { endpointOf } from "../request/endpoint.ts";
import { shortId } from "../short_id.ts";
import { counted, shortened } from "../text.ts";

const MAX_SHOWN = 8;
const MAX_SHOWN_OF_A_HOST = 3;
const MAX_KEPT_OF_A_HOST = 20;
const MAX_HOSTS = 200;
const MAX_RECENT = 100;

/** Denials that one `allow` would mend. */
interface Group {
  latest: Announcement;
  /** Its endpoint, or the registry that it asked for a package. */
  subject: string;
  count: number;
}

export class RunSummary {
  #counts = { allowed: 0, denied: 0, quiet: 0, mended: 0, masked: 0 };
  #maskedKinds = new Set<string>();
  #byHost = new Map<string, Map<string, Group>>();
  /** A WebSocket's record changes for as long as it is open. */
  #channels: Announcement[] = [];
  /** Any record's notes are final only once it is closed, so they are read a while later. */
  #recent: Announcement[] = [];
  #unswapped = new Set<string>();

  /** `onNew` hears a line about the first denial of each group. */
  constructor(readonly onNew: (line: string) => void = () => {}) {}

  count = (record: Announcement): void => {
    if (record.status === 101 && this.#channels.length < MAX_HOSTS) this.#channels.push(record);
    else this.#count(record);
  };

  #count(record: Announcement): void {
    if (record.decision === "allow") return this.#countAllowed(record);
    this.#counts.denied++;
    if (record.quiet) return void this.#counts.quiet++;
    // Past each limit there is still room for each weight, so that many reads cannot hide a write.
    const [subject, overflow] = [subjectOf(record), `${weightOf(record)}`];
    const keyIn = (map: Map<string, unknown>, own: string, most: number) =>
      map.has(own) || map.size < most ? own : overflow;
    const groups = this.#byHost.getOrInsert(keyIn(this.#byHost, hostOf(record), MAX_HOSTS), new Map());
    const key = keyIn(groups, `${record.code} ${subject}`, MAX_KEPT_OF_A_HOST);
    const count = (groups.get(key)?.count ?? 0) + 1;
    groups.set(key, { latest: { ...record, body: undefined, headers: [] }, subject, count });
    if (count === 1) {
      this.onNew(`denied ${record.method} ${shortened(record.url, 120)}. ${mendOf(record) ?? ""}`.trim());
    }
  }

  #countAllowed(record: Announcement): void {
    this.#counts.allowed++;
    if (this.#recent.push(record) > MAX_RECENT) this.#readNotes(this.#recent.shift()!);
    const masked = record.leaks?.filter(({ masked }) => masked) ?? [];
    if (masked.length > 0) this.#counts.masked++;
    for (const { kind } of masked) this.#maskedKinds.add(kind);
    const groups = this.#byHost.size > 0 ? this.#byHost.get(hostOf(record)) : undefined;
    if (!groups?.size) return;
    const subject = subjectOf(record);
    for (const [key, { latest, count, ...group }] of groups) {
      const changed = record.code === "approved" ||
        (latest.policy_hash !== record.policy_hash && latest.code !== "leak");
      if (group.subject === subject && changed && groups.delete(key)) this.#counts.mended += count;
    }
  }

  #readNotes(record: Announcement): void {
    for (const { secret, where, line } of record.notes?.unswapped ?? []) {
      if (this.#unswapped.size >= MAX_SHOWN) return;
      const mend = line ? ` To put the real value there, add under that secret: ${line}` : "";
      this.#unswapped.add(`crabtrap: ${hostOf(record)} got only the placeholder of ${secret}, in ${where}.${mend}`);
    }
  }

  /** `job` chooses this run's records. */
  text(job?: string): string {
    for (const record of this.#channels.splice(0)) this.#count(record);
    for (const record of this.#recent.splice(0)) this.#readNotes(record);
    const heaviest = (groups: Iterable<Group>, most: number): Group[] =>
      [...groups].sort((a, b) => weightOf(b.latest) - weightOf(a.latest)).slice(0, most);
    const shown = heaviest(
      this.#byHost.values().flatMap((groups) => heaviest(groups.values(), MAX_SHOWN_OF_A_HOST)),
      MAX_SHOWN,
    );
    const { allowed, denied, quiet, mended, masked } = this.#counts;
    const others = shown.reduce((left, { count }) => left - count, denied - quiet - mended);
    const parts = Object.entries({ quietly: quiet, "allowed since": mended, "not shown": others })
      .filter(([, count]) => count > 0).map(([how, count]) => `${count} ${how}`);
    return [
      ...shown.flatMap(described),
      ...this.#unswapped,
      ...masked > 0
        ? [`crabtrap: masked credentials in ${counted(masked, "request")}: ${[...this.#maskedKinds].join(", ")}`]
        : [],
      `crabtrap: ${allowed} allowed, ${denied} denied${parts.length > 0 ? ` (${parts.join(", ")})` : ""}. ` +
      `See them with: crabtrap audit${job ? ` --job ${shortId(job)}` : ""}`,
    ].join("\n");
  }
}

const hostOf = ({ url }: Announcement): string => url.split("/", 3)[2] ?? url;

function subjectOf(record: Announcement): string {
  const offer = offerFor(record);
  // A provider's preset leaves most of its host closed, so only a registry's requests are all alike.
  return offer && record.method !== "POST" ? offer.what : `${endpointOf(record)} ${record.hosted ?? ""}`;
}

/** A credential on its way out matters most, then what would have changed something. */
function weightOf({ code, method, url }: Announcement): number {
  if (code === "leak" || code === "foreign_credential") return 2;
  return Number(!["GET", "HEAD"].includes(method) || url.endsWith("git-receive-pack"));
}

function mendOf(record: Announcement): string | undefined {
  if (record.code === "pending") return "To reply: crabtrap approvals";
  if (record.job && ["confined", "budget", "stopped"].includes(record.code)) {
    return `To lift it for this job: crabtrap jobs reset ${shortId(record.job)}`;
  }
  return isMendable(record) ? `To allow it: crabtrap allow ${shortId(record.id)}` : undefined;
}

function described({ latest, count }: Group): string[] {
  const { method, url, reason, hosted = [] } = latest;
  return [
    `crabtrap: denied ${method} ${shortened(url, 120)}${count > 1 ? `, and ${count - 1} like it` : ""}`,
    `  ${shortened(reason.replaceAll("\n", " "), 300)}`,
    ...hosted.length > 0 ? [`  It asks the model's provider for: ${hosted.join(", ")}`] : [],
    ...[mendOf(latest) ?? []].flat().map((mend) => `  ${mend}`),
  ];
}
