/** What a record lacks that could change a decision, beyond what a rule's conditions notice for themselves. */
import { isRedacted, mayHideFields } from "../credentials/marks.ts";
import { takesOnlyOurs } from "../decide/foreign.ts";
import { headerValue } from "../http/message.ts";
import type { Decision } from "../policy/decision.ts";
import { listingHost, type Segment } from "../policy/pattern.ts";
import type { Policy } from "../policy/policy.ts";
import { conditionsOf, dependsOnOverride, type Rule } from "../policy/rules.ts";
import { mayOverrideInBody } from "../request/overrides.ts";
import { mayHoldParameters } from "../request/parameters.ts";
import { folded, percentDecoded } from "../request/path.ts";
import type { RequestView } from "../request/view.ts";
import type { TrafficRecord } from "../traffic/traffic.ts";
import { coversSegment, linesUp } from "./covers.ts";

/** The rules that do not take the URL as the record shows it, and might take it as it was sent. */
export function rulesOnHiddenParts({ url }: RequestView, { rules, confine }: Policy): Rule[] {
  if (!url.path.includes("[") && !url.query.includes("[")) return [];
  const hidden = (text: string): boolean => isRedacted(percentDecoded(text));
  if (!hidden(url.path + url.query)) return [];
  const lists = [rules, ...confine.flatMap(({ after, only }) => [after, only])];
  const placed = new Set(lists.flatMap((list) => list.placed(url)));
  const path = url.path.split("/").filter(Boolean).map((text) => hidden(text) ? undefined : literal(folded(text)));
  const fits = (segment: Segment, at: number): boolean => !path[at] || coversSegment(foldedSegment(segment), path[at]);
  return lists.flatMap((list) => list.onHost(url.host)).filter((rule) => {
    const { segments = [], query } = rule.pattern;
    const turnsOnIt = hidden(url.path) || (query && hidden(url.query));
    const named = segments.filter((segment) => segment.is !== "literal" || segment.text !== "");
    return turnsOnIt && !placed.has(rule) && linesUp(named, path.length, fits);
  });
}

/** Whether a rule looks at parameters, of which a mark in the query or the form may have swallowed one. */
export function missesFields(rule: Rule, { url, body = "", headers }: TrafficRecord): boolean {
  if (!conditionsOf(rule)?.some((it) => it.query ?? it.query_only ?? it.form ?? it.json ?? it.graphql)) return false;
  const type = headerValue(headers, "content-type");
  return mayHideFields(percentDecoded(url)) || ((!type || /url-?encoded/i.test(type)) && mayHideFields(body));
}

const literal = (text: string): Segment => ({ is: "literal", text });

function foldedSegment(segment: Segment): Segment {
  if (segment.is === "wildcard") return { is: "wildcard", pieces: segment.pieces.map(folded) };
  return segment.is === "literal" ? literal(folded(segment.text)) : segment;
}

/** Why the guards might yet refuse a request that the rules let pass. `then` is the record's policy, if it is known. */
export function doubtOfGuards(
  record: TrafficRecord,
  request: RequestView,
  policy: Policy,
  decided: Decision,
  then?: Policy,
): string | undefined {
  const { url, notes, websocket } = request;
  const { body = "", body_partial, headers } = record;
  if (notes.unsearched) {
    const searches = decided.leaks !== "allow" && (body_partial || websocket || isRedacted(body));
    const overrides = body_partial && mayOverrideInBody(request) && dependsOnOverride(policy.rules.placed(url));
    if (searches || overrides) return "its content was sent without being searched";
  }
  if (!takesOnlyOurs(request, policy)) return undefined;
  const names = ({ secrets }: Policy): string[] => listingHost(secrets, url.host).map(({ name }) => name);
  const [now, before] = [
    names(policy),
    notes.secrets ?? (then && takesOnlyOurs(request, then) ? names(then) : undefined),
  ];
  const settled = decided.code === "foreign_credential"
    ? now.every((name) => before?.includes(name) ?? true)
    : before?.every((name) => now.includes(name));
  const mayLogIn = isRedacted(`${record.url} ${headers} ${body}`) || (body_partial && mayHoldParameters(request));
  return !settled && mayLogIn ? "its login was redacted, and was not compared with these secrets" : undefined;
}
