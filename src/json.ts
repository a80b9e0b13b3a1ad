/** JSON from agents and models, which is read only where it cannot be read in two ways. */

const MAX_JSON_VALUES = 500_000;
const MAX_JSON_DEPTH = 256;

/** The text is past one of the limits. The message names it. */
export class TooMuchJson extends Error {}

/** A number as it was written, where a double would spell it otherwise: `1.10`, `1e3` or a 19-digit id. */
export class WrittenNumber {
  constructor(readonly text: string) {}

  toString(): string {
    return this.text;
  }
}

export interface JsonDocument {
  value: unknown;
  /** An object has two keys that differ only in letter case, which some parsers take for one. */
  twinKeys: boolean;
}

/** Nothing if it is malformed or has a key twice, even in another letter case, since parsers differ on which one wins. */
export function readJson(text: string): unknown {
  try {
    return outline(text).twinKeys ? undefined : JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** With every digit of its numbers. Nothing if it is malformed or has the very same key twice. Throws `TooMuchJson`. */
export function readJsonDocument(text: string): JsonDocument | undefined {
  try {
    const { twinKeys, respelled } = outline(text);
    return { value: JSON.parse(text, respelled ? keepDigits : undefined), twinKeys };
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

function keepDigits(_key: string, value: unknown, { source }: { source?: string } = {}): unknown {
  return typeof value === "number" && `${value}` !== source ? new WrittenNumber(source!) : value;
}

const TOKEN = /["{}[\],]|-?\d[\d.eE+-]*/g;
const COLON = /\s*:/y;

/** Checks the limits and the keys in one pass, before anything is built. `respelled` is set for a `WrittenNumber`. */
function outline(json: string): { twinKeys: boolean; respelled: boolean } {
  const found = { twinKeys: false, respelled: false };
  /** For each object or list that is open, its keys as they are and folded. */
  const open: { keys?: Set<string>; folded?: Set<string> }[] = [];
  let [values, tokens] = [0, 0];
  TOKEN.lastIndex = 0;
  for (let match; (match = TOKEN.exec(json));) {
    const [token] = match;
    if (++tokens > 4 * values + 1) throw new SyntaxError("a comma is missing");
    if (token === '"') {
      const end = TOKEN.lastIndex = COLON.lastIndex = endOfString(json, match.index);
      if (COLON.test(json)) {
        const object = open.at(-1);
        const key = keyOf(json.slice(match.index, end));
        if (!object || (object.keys ??= new Set()).has(key)) throw new SyntaxError("a key stands twice");
        if ((object.folded ??= new Set()).add(foldedKey(key)).size < object.keys.add(key).size) found.twinKeys = true;
      }
    } else if (token === "}" || token === "]") open.pop();
    else if (token === "{" || token === "[" || token === ",") {
      if (++values > MAX_JSON_VALUES) throw new TooMuchJson("its JSON has more than 500,000 values");
      if (token !== "," && open.push({}) > MAX_JSON_DEPTH) {
        throw new TooMuchJson(`its JSON is nested more than ${MAX_JSON_DEPTH} deep`);
      }
    } else found.respelled ||= `${Number(token)}` !== token;
    if (open.length === 0) break;
  }
  return found;
}

const keyOf = (quoted: string): string => quoted.includes("\\") ? JSON.parse(quoted) : quoted.slice(1, -1);

/** The offset after the quote that ends the string. */
function endOfString(json: string, start: number): number {
  for (let quote = json.indexOf('"', start + 1); quote >= 0; quote = json.indexOf('"', quote + 1)) {
    let before = quote - 1;
    while (json[before] === "\\") before--;
    if ((quote - before) % 2 === 1) return quote + 1;
  }
  throw new SyntaxError("a string has no end");
}

/** Go matches keys whatever their case, and takes `ſ` for `s`. */
export function foldedKey(key: string): string {
  return key.toUpperCase().toLowerCase();
}

export function isJsonObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof WrittenNumber);
}

const MAX_OPENING = 64 * 1024;

/** The opening of a JSON text, closed after its last whole value. Any other text stays as it is. */
export function closedJson(opening: string): string {
  if (!/^\s*[{[]/.test(opening)) return opening;
  let [closers, closed] = ["", opening];
  for (const { 0: token, index } of opening.slice(0, MAX_OPENING).matchAll(/"(?:[^"\\]|\\.)*"?|[{}[\],]/g)) {
    if (token === "{" || token === "[") closers = (token === "{" ? "}" : "]") + closers;
    else if (token === "}" || token === "]") closers = closers.slice(1);
    if (token[0] !== '"') closed = opening.slice(0, token === "," ? index : index + 1) + closers;
  }
  return closed;
}
