/** Requests that are made to be slow to read: a short unit of some format's punctuation, repeated inside a frame. */
import * as fc from "fast-check";
import { Buffer } from "node:buffer";
import { decide } from "../../src/decide/decide.ts";
import type { Decision } from "../../src/policy/decision.ts";
import { parsePolicy } from "../../src/policy/policy.ts";
import { withoutEscapes } from "../../src/request/escapes.ts";
import { writtenRequest } from "../../src/request/view.ts";

const FORM = "application/x-www-form-urlencoded";
const [JSON_TYPE, MULTIPART] = ["application/json", "multipart/form-data; boundary=b"];
const PART = '--b\r\nContent-Disposition: form-data; name="a"';

const IN_URLS = [
  "a",
  "A",
  "1",
  "0",
  ".",
  "/",
  "_",
  "-",
  ";",
  "&",
  "=",
  "+",
  "[",
  "]",
  "?",
  "*",
  "\\",
  "%",
  "%2f",
  "%25",
  "%ff",
  "%c3%a9",
  "%u0061",
  "%00",
  "_method",
  "query",
];
const IN_JSON = [
  "{",
  "}",
  "[",
  "]",
  ",",
  ":",
  '"',
  '"a"',
  '"a":',
  '"$"',
  "\\",
  "\\\\",
  "\\u0061",
  "1",
  "0",
  "1.0",
  "e",
  "-",
  " ",
  "null",
  "é",
];
const IN_HEADS = [
  "--b",
  "--",
  "\r\n",
  "\n",
  " ",
  ";",
  '"',
  "'",
  "=",
  "a",
  "name",
  "name=",
  "charset=",
  "boundary=",
  "type=a",
  "Content-Type:",
  ",",
];
const IN_GRAPHQL = [
  "{",
  "}",
  "a",
  " ",
  "(",
  ")",
  "[",
  ":",
  "$",
  "#",
  "\n",
  "...F",
  "...",
  "@a",
  '"',
  '"""',
  "{a}",
  "fragment F on Q{...F a}",
  "fragment F$ on Q{...F$}",
];

/** `…` stands for the repeated unit, and `$` in a unit for the number of its repeat. */
interface Frame {
  target?: string;
  header?: [string, string];
  type?: string;
  body?: string;
  units: string[];
}

export const FRAMES: Record<string, Frame> = {
  "path": { target: "/…", units: IN_URLS },
  "query": { target: "/?…", units: IN_URLS },
  "overridden path": { header: ["X-Original-URL", "/…"], units: IN_URLS },
  "header's value": { header: ["a", "…"], units: [...IN_URLS, ",", " "] },
  "content type": { type: "multipart/form-data; …", body: "a", units: IN_HEADS },
  "form": { type: FORM, body: "…", units: [...IN_URLS, "\0", " ", "a$"] },
  "form's name": { type: FORM, body: "a…=1", units: [...IN_URLS, "\0", " "] },
  "form's value": { type: FORM, body: "a=…x", units: [...IN_URLS, "\0", " "] },
  "bytes": { type: "a/b", body: "…", units: ["\0", "\x01", "a", "é", " ", "=", "\ufffd", "sixteen letters."] },
  "multipart": { type: MULTIPART, body: "…--b--", units: [...IN_HEADS, `${PART}\r\n\r\n`] },
  "part's head": { type: MULTIPART, body: `${PART}…\r\n\r\n1\r\n--b--`, units: IN_HEADS },
  "JSON": { type: JSON_TYPE, body: "[…1]", units: [...IN_JSON, "{},", '{"a":1},', "[],"] },
  "JSON's keys": { type: JSON_TYPE, body: '{…"a":1}', units: [...IN_JSON, '"k$":1,', '"_method":"a",'] },
  "JSON's value": { type: JSON_TYPE, body: '{"a":"…"}', units: [...IN_JSON, ...IN_URLS] },
  "prose": { type: JSON_TYPE, body: '{"text":"…"}', units: [...IN_JSON, "\\u00e9", `${"a".repeat(256)}","k$":"`] },
  "GraphQL": { type: "application/graphql", body: "{...F}…", units: IN_GRAPHQL },
  "GraphQL's selection": { type: "application/graphql", body: "{a…}", units: IN_GRAPHQL },
};

export interface Hostile {
  frame: string;
  unit: string;
}

export const hostileRequests: fc.Arbitrary<Hostile> = fc.constantFrom(...Object.keys(FRAMES)).chain((frame) =>
  fc.array(fc.constantFrom(...FRAMES[frame].units), { minLength: 1, maxLength: 3 }).map((units) => ({
    frame,
    unit: units.join(""),
  }))
);

const wanted = { a: ["x*y", 100], "a.a": true };
const conditions = [{ query: wanted }, { headers: wanted }, { form: wanted }, { json: wanted }, {
  graphql: { fields: "x" },
}, { hosted: "mcp" }];
const rules = conditions.map((when) => ({ prefix: "a.test", when }));

/** One reads every place broadly, and the other narrowly. */
const POLICIES = [{ deny: [{ glob: "a.test/**/x", methods: "DELETE" }], ask: rules }, { allow: rules }]
  .map((policy) => parsePolicy(JSON.stringify(policy), "agent.yaml"));

/** The most that the proxy takes of a head. */
export const HEAD_BYTES = 60_000;

export const inHead = ({ frame }: Hostile): boolean => !FRAMES[frame].body?.includes("…");

/** A function that decides the request under each policy, and makes the text that a judge would read. */
export function reading(hostile: Hostile, bytes: number): () => Promise<Decision[]> {
  const { unit } = hostile;
  const count = Math.ceil((inHead(hostile) ? Math.min(bytes, HEAD_BYTES) : bytes) / unit.length);
  const run = unit.includes("$")
    ? Array.from({ length: count }, (_, at) => unit.replaceAll("$", `${at}`)).join("").slice(0, bytes)
    : unit.repeat(count);
  const { target = "/", header, type = JSON_TYPE, body = "" } = FRAMES[hostile.frame];
  const filled = (text: string): string => text.split("…").join(run);
  const headers = [["Content-Type", type], ...header ? [header] : []].map((
    [name, value],
  ): [string, string] => [name, filled(value)]);
  const content = Buffer.from(filled(body));
  return async () => {
    const decisions = [];
    for (const policy of POLICIES) {
      const request = writtenRequest("POST", `https://a.test${filled(target)}`, headers, content);
      decisions.push(await decide(request, policy));
      if (request.held && decisions.length === 1 && !inHead(hostile)) withoutEscapes(request.held.text, type);
    }
    return decisions;
  };
}
