/** A push as rules read it. It heads the push's text, so that a replay can read it back from a record. */
import { type Header, headerValue } from "../../http/message.ts";
import { BodyView } from "../body.ts";
import type { Leak } from "../leaks.ts";
import { NotRecorded } from "../notes.ts";
import { broadReadings } from "../path.ts";
import type { Url } from "../url.ts";
import type { Command, Commands } from "./commands.ts";

export const PUSH_TYPE = "application/x-git-receive-pack-request";
const SERVICE = "git-receive-pack";

export const CHANGES = ["create", "update", "force", "delete"] as const;
export type ChangeKind = (typeof CHANGES)[number];

/** Those that lose no commit. */
export const SAFE_CHANGES: ChangeKind[] = ["create", "update"];

export interface RefChange extends Command {
  change: ChangeKind;
}

export interface Push {
  /** Absent where the push cannot be read one way only. Empty for the probe that git sends before a large push. */
  refs?: RefChange[];
  options: string[];
  /** Why not all of it could be searched for credentials. */
  unsearched?: string;
}

/** Whether any server might take the request for a push. */
export function isPush({ method, url, headers }: { method: string; url: Url; headers: Header[] }): boolean {
  if (method === "GET" || method === "HEAD") return false;
  if (headerValue(headers, "content-type")?.toLowerCase().startsWith(PUSH_TYPE)) return true;
  return method === "POST" && /receive|%/i.test(url.path) &&
    broadReadings(url.path).some((segments) => segments.at(-1) === SERVICE);
}

/** Only such a push can be read. */
export const hasPushType = (headers: Header[]): boolean =>
  headerValue(headers, "content-type")?.toLowerCase() === PUSH_TYPE;

interface Details {
  /** What the judge and people read, after the refs. */
  text: string;
  whole: boolean;
  identity?: string;
  leaks?: Leak[];
  /** As git sent them, for the report of a denial. */
  commands?: Commands;
}

/** The body of a push. Its content is a text about the push, of a bounded size; the origin gets the original bytes. */
export class PushView extends BodyView {
  override readonly identity?: string;
  readonly leaks: Leak[];
  readonly commands?: Commands;

  constructor(readonly push: Push, { text, whole, identity, leaks = [], commands }: Details) {
    super(`${headOf(push)}\n\n${text}`, [["Content-Type", PUSH_TYPE]], whole);
    [this.identity, this.leaks, this.commands] = [identity, leaks, commands];
  }
}

export const pushOf = (body?: BodyView): Push | undefined => body instanceof PushView ? body.push : undefined;

const [TITLE, DOUBTFUL] = ["git push", "git push that cannot be read"];

function headOf({ refs, options, unsearched }: Push): string {
  return [
    refs ? TITLE : DOUBTFUL,
    ...(refs ?? []).map(({ change, ref, from = "", to = "" }) => `${change} ${ref} ${from}..${to}`),
    ...options.map((option) => `option ${JSON.stringify(option)}`),
    ...unsearched ? [`unsearched ${unsearched}`] : [],
  ].join("\n");
}

const HEAD_LINE = new RegExp(
  `^(?:(?<change>${CHANGES.join("|")}) (?<ref>\\S+) (?<from>\\w+)?\\.\\.(?<to>\\w+)?` +
    `|option (?<option>"(?:[^"\\\\]|\\\\.)*")|unsearched (?<unsearched>.+))$`,
  "s",
);

/** Its refs are known, but not what the judge would have read. */
class PushOpening extends PushView {
  override shown(): never {
    throw new NotRecorded("the judge would read the push, and the record holds only its opening");
  }
}

/** From the text that a record holds. Nothing if that is another text, or its refs were cut off or redacted. */
export function recordedPush(recorded: string, whole: boolean): PushView | undefined {
  const end = recorded.indexOf("\n\n");
  const [title, ...lines] = recorded.slice(0, Math.max(0, end)).split("\n");
  if (title !== TITLE && title !== DOUBTFUL) return undefined;
  const push: Push = { refs: title === TITLE ? [] : undefined, options: [] };
  for (const line of lines) {
    const fields = HEAD_LINE.exec(line)?.groups;
    if (!fields) return undefined;
    const { change, ref, from, to, option, unsearched } = fields;
    if (change) push.refs?.push({ change: change as ChangeKind, ref, from, to });
    if (option) push.options.push(JSON.parse(option));
    push.unsearched ??= unsearched;
  }
  return new (whole ? PushView : PushOpening)(push, { text: recorded.slice(end + 2), whole: true });
}
