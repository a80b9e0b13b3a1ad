/** The fields of a multipart body. Parsers differ on all but the form that clients write, so only that form is read. */
import type { Buffer } from "node:buffer";
import { UnreadableBody } from "./body.ts";
import { type FormField, MAX_FIELDS, tooManyFields } from "./form.ts";
import { hasPlainCharset } from "./text.ts";

const MAX_HEAD_BYTES = 8 * 1024;

const PARAMETERS = String.raw`(?:; ?[\w-]+=(?:"[^"\\;,]*"|[^"\\;,\s]+))*`;
const BOUNDARY = String.raw`[\w'()+./:=?-]{1,200}`;
const TYPE = new RegExp(
  `^multipart/[\\w-]+${PARAMETERS}; ?boundary=(?:(${BOUNDARY})|"(${BOUNDARY})")${PARAMETERS}$`,
  "i",
);
const DISPOSITION =
  /^content-disposition: ?form-data; ?name=(?:"([^"\\;]+)"|([\w.-]+))(?:; ?filename\*?=(?:"[^"]*"|[^";\s]+)){0,2}$/i;
const OTHER_HEADER =
  /^(?:content-transfer-encoding: ?(?:binary|[78]bit)|(?!content-(?:disposition|transfer-encoding|id))[\w-]+:.*)$/i;

/** Nothing unless the type names it in one way only. */
export function boundaryOf(type: string): string | undefined {
  const [, bare, quoted] = TYPE.exec(type) ?? [];
  const boundary = bare ?? quoted;
  // PHP takes what follows the word, wherever that first stands.
  return boundary && type.replace(`=${bare ?? `"${quoted}"`}`, "").match(/boundary/gi)?.length === 1
    ? boundary
    : undefined;
}

/** A file is a field too, with its content as the value. Nothing where parsers could differ. Throws `UnreadableBody`. */
export function multipartFields(bytes: Buffer, type: string): FormField[] | undefined {
  const boundary = boundaryOf(type);
  if (!boundary) return undefined;
  const [preamble, ...parts] = piecesBetween(bytes, `--${boundary}`);
  if (!/^(?:\r\n)?$/.test(shortText(preamble)) || !/^--(?:\r\n){0,2}$/.test(shortText(parts.pop()))) return undefined;
  const fields = parts.map(fieldIn);
  return fields.includes(undefined) ? undefined : fields as FormField[];
}

const shortText = (bytes?: Buffer): string => bytes?.toString("latin1", 0, 8) ?? "";

/** Throws `UnreadableBody`. */
function piecesBetween(bytes: Buffer, delimiter: string): Buffer[] {
  const pieces = [];
  let start = 0;
  for (let end; (end = bytes.indexOf(delimiter, start, "latin1")) >= 0; start = end + delimiter.length) {
    if (pieces.push(bytes.subarray(start, end)) > MAX_FIELDS + 1) throw tooManyFields();
  }
  return [...pieces, bytes.subarray(start)];
}

function fieldIn(part: Buffer): FormField | undefined {
  const headEnd = part.indexOf("\r\n\r\n");
  if (headEnd > MAX_HEAD_BYTES) throw new UnreadableBody("one of its parts has a head of more than 8 KiB");
  if (headEnd < 2 || !shortText(part).startsWith("\r\n") || shortText(part.subarray(-2)) !== "\r\n") return undefined;
  const head = part.toString("utf8", 2, headEnd);
  const name = nameIn(head);
  const value = part.toString("utf8", headEnd + 4, part.length - 2);
  return name && hasPlainCharset(name === "_charset_" ? `charset=${value}` : head) ? { name, value } : undefined;
}

/** Rack calls a part with no name, as `multipart/related` has them, by its type. */
function nameIn(head: string): string | undefined {
  const lines = head.split("\r\n").filter((line) => !OTHER_HEADER.test(line));
  const mentions = head.match(/(?<!file)name[\s*\d]{0,20}=/gi)?.length ?? 0;
  if (lines.length + mentions === 0) {
    const types = head.split(/content-type:/i).slice(1);
    return types.length > 1 ? undefined : types[0]?.split("\r", 1)[0].trim() ?? "text/plain";
  }
  const [, quoted, bare] = DISPOSITION.exec(lines[0] ?? "") ?? [];
  return lines.length === 1 && mentions === 1 && !/[\0\r\n]/.test(lines[0]) ? quoted ?? bare : undefined;
}
