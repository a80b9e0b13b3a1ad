/** `-H`, `-d` and `--data-binary`, as curl would send them. */
import { Buffer } from "node:buffer";
import { readFileSync } from "node:fs";
import { causeOf, UserError } from "../errors.ts";
import { type Header, headerValue } from "../http/message.ts";

export interface CurlFlags {
  header?: string[];
  data?: string[];
  dataBinary?: string[];
}

const FORM = "application/x-www-form-urlencoded";

export function readCurlFlags(
  { header = [], data = [], dataBinary = [] }: CurlFlags,
): { headers: Header[]; body: Buffer } {
  const given = header.map(readHeader);
  const untyped = data.length + dataBinary.length > 0 && headerValue(given, "content-type") === undefined;
  // A header with no value only keeps curl from adding its own.
  const headers: Header[] = [
    ...given.filter(([, value]) => value),
    ...untyped ? [["Content-Type", FORM] as Header] : [],
  ];
  const isForm = headerValue(headers, "content-type") === FORM &&
    headerValue(headers, "content-encoding") === undefined;
  const pieces = [
    ...data.map((piece) => readData(piece, isForm)),
    ...dataBinary.map((piece) => readData(piece, false)),
  ];
  return { headers, body: Buffer.from(pieces.join("&"), "latin1") };
}

const asLatin1 = (text: string): string => Buffer.from(text).toString("latin1");

function readHeader(text: string): Header {
  const [, name, value] = /^([^\s:]+):(.*)$/s.exec(text) ?? [];
  if (!name) throw new UserError('-H takes a header as "Name: value".');
  return [name, asLatin1(value.trim())];
}

/** `@file` names a file, and `@-` is stdin. curl drops the line ends of a form's file. */
function readData(piece: string, isForm: boolean): string {
  if (!piece.startsWith("@")) return asLatin1(piece);
  try {
    const content = readFileSync(piece === "@-" ? 0 : piece.slice(1)).toString("latin1");
    return isForm ? content.replace(/[\r\n]/g, "") : content;
  } catch (error) {
    throw new UserError(`Cannot read -d ${piece}: ${causeOf(error)}.`);
  }
}
