/** The filters that SQL can only narrow down: a record's endpoint, and an old record's code, are worked out on reading. */
import type { AuditRecord } from "../audit/record.ts";
import { talliedEndpoint } from "../audit/tally.ts";
import { operationOf } from "../request/endpoint.ts";
import { withoutPercentEscapes } from "../request/escapes.ts";
import type { Filter } from "./filter.ts";

/** The fields in which `q` is looked for, beside the name of an operation. */
export const SEARCHED = [
  ...["id", "job", "agent", "method", "url", "status"],
  ...["decision", "decided_by", "code", "rule", "reason"],
] as (keyof AuditRecord)[];

const MAX_PIECES = 16;
/** What a row is shown with, and no field holds: a time, a duration, a missing status. */
const ORNAMENT = /(?<!\S)(?:(?:\d{4}-)?\d\d-\d\d[T ]\d\d:\d\d:\d\d\S*|[\d.]+ m?s|---|–)(?!\S)/g;

export const pastedIds = (q: string): string[] =>
  q.match(/(?<!\S)(?:\S*#\/requests\/)?[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}(?!\S)/gi)?.map((word) =>
    word.slice(-36)
  ) ?? [];

/** The stretches of a text that stand in a record as they are. */
export function piecesOf(text: string): string[] {
  return [...new Set(text.split(/\s|\{id\}|…/))].filter(Boolean).slice(0, MAX_PIECES);
}

/** As it is typed, and as a URL may spell it; in lower case. */
export function spellings(text: string): string[] {
  const escaped = encodeURIComponent(text.toWellFormed());
  const all = [
    text,
    encodeURI(text.toWellFormed()),
    escaped,
    escaped.replaceAll("%20", "+"),
    withoutPercentEscapes(text),
    encodeURIComponent(text.toWellFormed().toLowerCase()),
  ];
  return [
    ...new Set(all.map((spelling) => spelling.toLowerCase())).add(text.replace(/[A-Z]/g, (c) => c.toLowerCase())),
  ];
}

/** A record must hold each of these, in either case. */
export function searchedPieces(q: string): string[] {
  const words = q.replace(ORNAMENT, " ").replace(/(?<!\S)\(([\da-f]{6,})\)[.:,]?(?!\S)/gi, "$1");
  // GraphQL's shorthand does not spell out "query", and commas part an operation's fields.
  return piecesOf(words.replace(/,(?!\S)/g, "").replace(/(?<=^(?:GET|POST) \S+) query /, " "));
}

/** `operation` is the call of MCP or GraphQL in its body. */
export type Listed = AuditRecord & { operation?: string };

/** Takes records that were read as `searched`, and gives the summaries of those that match. */
export function sifted(records: AuditRecord[], { code, endpoint, q }: Filter): Listed[] {
  const pieces = searchedPieces(q ?? "").map(spellings);
  const holdsAll = (record: AuditRecord): boolean => {
    const text = [...SEARCHED.map((name) => record[name]), operationOf(record.body)?.name].join(" ").toLowerCase();
    return pieces.every((spelled) => spelled.some((piece) => text.includes(piece)));
  };
  return records
    .filter((record) =>
      (!code || record.code === code) && (!endpoint || talliedEndpoint(record) === endpoint) && (!q || holdsAll(record))
    )
    .map(({ body, ...summary }) => {
      const operation = operationOf(body)?.name;
      return operation ? { ...summary, operation } : summary;
    });
}
