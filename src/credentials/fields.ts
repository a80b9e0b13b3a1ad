/** Finds the fields of a form, a multipart body or JSON whose whole value is a placeholder, and changes only those. */
import { randomUUID } from "node:crypto";
import { parsed } from "./issued.ts";

/** A longer body or message is not searched for fields. */
export const MAX_FIELDS_BYTES = 256 * 1024;
const MAX_OCCURRENCES = 16;
const MAX_DEPTH = 4;
const SCHEME = /^(?:Bearer|Bot|token) /i;

/** Gives the value for a field of this name, or nothing to leave it as it is. */
export type Fill = (name: string) => string | undefined;

export const holdsFields = (type: string): boolean =>
  /^(?:application\/(?:x-www-form-urlencoded|(?:[\w.-]{1,100}\+)?json)|multipart\/form-data)\s*(?:;|$)/i.test(type);

export function inBody(text: string, type: string, placeholder: string, fill: Fill): string {
  if (/^multipart/i.test(type)) return inMultipart(text, type, placeholder, fill);
  return /^[^;]*json/i.test(type) ? inJson(text, placeholder, fill) : inForm(text, placeholder, fill);
}

/** For a query too, without its question mark. */
export function inForm(text: string, placeholder: string, fill: Fill): string {
  const spellings = [placeholder, encodeURIComponent(placeholder)];
  if (!spellings.some((spelled) => text.includes(spelled))) return text;
  return text.split("&").map((pair) => {
    const at = pair.indexOf("=") + 1;
    const value = at > 1 && spellings.includes(pair.slice(at)) ? fill(pair.slice(0, at - 1)) : undefined;
    return value === undefined ? pair : pair.slice(0, at) + encodeURIComponent(value);
  }).join("&");
}

/** Each occurrence gets a marker, so that the parser tells where it stands, and no other byte changes. */
export function inJson(text: string, placeholder: string, fill: Fill): string {
  const pieces = text.split(placeholder, MAX_OCCURRENCES + 1);
  if (pieces.length === 1 || pieces.length > MAX_OCCURRENCES) return text;
  const marker = randomUUID();
  const values = new Map<string, string | undefined>();
  function walk(value: unknown, path: string[]): void {
    if (typeof value === "string") {
      const bare = value.replace(SCHEME, "");
      if (bare.startsWith(marker) && /^\d+;$/.test(bare.slice(marker.length))) values.set(bare, fill(path.join(".")));
    } else if (typeof value === "object" && value && !Array.isArray(value) && path.length < MAX_DEPTH) {
      for (const [key, member] of Object.entries(value)) if (!key.includes(".")) walk(member, [...path, key]);
    }
  }
  const joinedBy = (between: (marked: string) => string): string =>
    pieces.reduce((text, piece, index) => text + between(`${marker}${index};`) + piece);
  walk(parsed(joinedBy((marked) => marked)), []);
  return joinedBy((marked) => JSON.stringify(values.get(marked) ?? placeholder).slice(1, -1));
}

/** A part with a file's name, or any other parameter, is an upload. */
const PLAIN_PART =
  /^\r\nContent-Disposition: form-data; name="([\w.-]{1,64})"\r\n(?:Content-Type: text\/plain[^\r\n]{0,40}\r\n)?\r\n/i;

function inMultipart(text: string, type: string, placeholder: string, fill: Fill): string {
  // Parsers differ on any but the plainest way to give a boundary.
  const boundary = /^multipart\/form-data; ?boundary=("?)([\w'.+-]{1,70})\1$/i.exec(type)?.[2];
  if (!boundary || !text.includes(placeholder)) return text;
  return `\r\n${text}`.split(`\r\n--${boundary}`).map((part, index) => {
    const [head, name] = index > 0 && PLAIN_PART.exec(part) || [];
    const value = head && part.slice(head.length) === placeholder ? fill(name!) : undefined;
    return value === undefined ? part : head + value;
  }).join(`\r\n--${boundary}`).slice(2);
}
