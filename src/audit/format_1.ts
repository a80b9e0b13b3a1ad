/** Reads what release 0.1 stored. Its columns and its wording are fixed for good, so nothing here follows today's. */
import type { Code } from "../policy/decision.ts";
import { NULL, OPENING, OPENING_COLUMNS, OUTCOME, OUTCOME_COLUMNS } from "./line.ts";
import type { Opening } from "./record.ts";

const AMENDABLE = "decision decided_by reason answer leaks body body_partial";
const LINES = new Map([
  [">", {
    kind: OPENING,
    now: OPENING_COLUMNS,
    then: `id time agent method url rule judge details ${AMENDABLE}`.split(" "),
  }],
  ["<", {
    kind: OUTCOME,
    now: OUTCOME_COLUMNS,
    then: `id ${AMENDABLE} status duration_ms bytes_sent bytes_received error`.split(" "),
  }],
]);

export function hasReleasedLines(lines: string): boolean {
  return LINES.keys().some((kind) => lines.startsWith(kind) || lines.includes(`\n${kind}`));
}

/** A journal line in today's columns. One of today's, or a damaged one, stays as it is. */
export function upgradedLine(line: string): string {
  const format = LINES.get(line[0]);
  const columns = format && line.slice(1).split("\t");
  if (!columns || columns.length !== format.then.length) return line;
  return format.kind + format.now.map((name) => columns[format.then.indexOf(name)] ?? NULL).join("\t");
}

/** For each decider, the first entry whose pattern fits the reason. */
const CODES: Record<string, [Code, RegExp?][]> = {
  rule: [["rule"]],
  judge: [["judge"]],
  observe: [["no_rule"]],
  fallback: [["no_verdict", /^The judge gave no verdict/], ["no_rule"]],
  person: [["approved", /^Approved by/], ["rejected", /^Rejected by/], ["pending"]],
  guard: [
    ["leak", /^The request carries a credential/],
    ["foreign_credential", /^\S+ takes only the policy's own secret/],
    ["private_address", /^\S+ is (?:a|at the) private address|^The request is for one of the proxy's own ports/],
    ["unavailable", /^Requests are refused|^The request needs an approval|^[^:]+: the proxy holds 256 MiB/],
    ["unreadable", /^The request cannot be read in full/],
    ["limit", /^The request is over the limit|^This agent is over its|^\d+ of this agent's|^A person has been asked/],
    ["revoked", /^The token that opened this tunnel/],
    ["malformed"],
  ],
};

type Coded = Partial<Pick<Opening, "decided_by" | "code" | "reason">>;

function addCode(decision: Coded): void {
  const { decided_by = "", reason = "" } = decision;
  if (decision.code || !Object.hasOwn(CODES, decided_by)) return;
  decision.code = CODES[decided_by].find(([, pattern]) => pattern?.test(reason) ?? true)![0];
}

/** Gives a record that has no codes those that its reasons stand for. */
export function withCodes<T extends Coded & { answer?: Coded }>(record: T): T {
  addCode(record);
  if (record.answer) addCode(record.answer);
  return record;
}
