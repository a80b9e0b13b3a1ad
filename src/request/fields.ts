/** Picks fields by name from the top level of a form, a multipart body or a JSON object, piece by piece and at any size. */
import { Buffer } from "node:buffer";
import { type Header, headerValue } from "../http/message.ts";
import { formDecoded } from "./form.ts";
import { boundaryOf } from "./multipart.ts";
import { percentDecoded } from "./path.ts";
import { hasPlainCharset } from "./text.ts";

/** A field that cannot be read, or is longer than `MAX_FIELD_BYTES`, has no value. One that could be any has no name. */
export type Field = [name: string, value: string | undefined];

const ANY_FIELD: Field = ["", undefined];
const MAX_FIELD_BYTES = 8 * 1024;
const SLICE_BYTES = 64 * 1024;
const MAX_FOUND = 100;
const [QUOTE, BACKSLASH, COMMA, COLON, OPEN_BRACE, CLOSE_BRACE, OPEN_BRACKET, CLOSE_BRACKET] = Buffer.from('"\\,:{}[]');

interface Format {
  /** One character a byte. */
  push(text: string): void;
  end(): void;
  readonly inField: boolean;
}

interface Picker {
  wants(name: string): boolean;
  take(field: Field): void;
  /** A JSON value that is no string counts too, as a field with no value. */
  anyValue?: boolean;
}

/** Whether the head says that the body is a form or JSON. */
export function declaresFields(headers: Header[]): boolean {
  return /^application\/(?:x-www-form-urlencoded|(?:[\w.-]+\+)?json)\s*(?:;|$)/i.test(
    headerValue(headers, "content-type") ?? "",
  );
}

export class FieldReader {
  #formats: Format[];
  #found: Field[] = [];
  #count = 0;

  /** Servers read JSON whatever its declared type, and a body with no type as a form. */
  constructor(headers: Header[], wants: (name: string) => boolean, options?: Pick<Picker, "anyValue">) {
    const picker = { ...options, wants, take: (field: Field) => this.#take(field) };
    const type = headerValue(headers, "content-type") ?? "";
    // Express decodes JSON from UTF-7, and Django a form from EBCDIC.
    if (/charset\*?\s*=\W*(?:utf.?7|ibm|cp.?(?:0|5|11)|ebcdic)/i.test(type)) picker.take(ANY_FIELD);
    this.#formats = [new JsonFields(picker)];
    // Rack takes multipart that names no boundary for a form.
    const parted = /multipart/i.test(type) && /boundary/i.test(type);
    if (parted) this.#formats.push(new MultipartFields(picker, type));
    if (type === "" || (parted ? /urlencoded/i : /urlencoded|multipart/i).test(type)) {
      this.#formats.push(new FormFields(picker));
    }
  }

  /** No client sends so many fields of the names that are asked for. */
  #take(field: Field): void {
    if (++this.#count <= MAX_FOUND + 1) this.#found.push(this.#count > MAX_FOUND ? ANY_FIELD : field);
  }

  /** Whether a wanted field has begun and not ended. */
  get inField(): boolean {
    return this.#formats.some(({ inField }) => inField);
  }

  /** Returns the wanted fields that end in this chunk. */
  push(chunk: Buffer): Field[] {
    for (let at = 0; at < chunk.length && this.#count <= MAX_FOUND; at += SLICE_BYTES) {
      const text = chunk.toString("latin1", at, at + SLICE_BYTES);
      for (const format of this.#formats) format.push(text);
    }
    return this.#found.splice(0);
  }

  end(): Field[] {
    for (const format of this.#formats) format.end();
    return this.#found.splice(0);
  }
}

export function fieldsOf(content: Buffer, ...settings: ConstructorParameters<typeof FieldReader>): Field[] {
  const reader = new FieldReader(...settings);
  return [...reader.push(content), ...reader.end()];
}

const isTooLong = (text: { length: number }): boolean => text.length > MAX_FIELD_BYTES;
const KEPT_END = 256;
const abridged = (text: string): string =>
  text.length > 2 * MAX_FIELD_BYTES ? text.slice(0, MAX_FIELD_BYTES) + text.slice(-KEPT_END) : text;

/** Text in pieces between separators. Of a long piece, only the opening and the end are kept. */
abstract class SeparatedFields implements Format {
  abstract readonly inField: boolean;
  protected pending = "";

  constructor(readonly picker: Picker, readonly separator: RegExp) {}

  protected abstract read(piece: string): void;

  push(text: string): void {
    const [first, ...others] = text.split(this.separator);
    this.pending = abridged(this.pending + first);
    for (const piece of others) {
      this.read(this.pending);
      this.pending = piece;
    }
  }

  end(): void {
    if (this.pending) this.read(this.pending);
    this.pending = "";
  }
}

class FormFields extends SeparatedFields {
  constructor(picker: Picker) {
    super(picker, /[&;]/);
  }

  get inField(): boolean {
    return !isTooLong(this.pending) && this.#wantedName(this.pending) !== undefined;
  }

  override push(text: string): void {
    super.push(text);
    if (!isTooLong(this.pending) || this.#wantedName(this.pending) === undefined) return;
    this.end();
    this.pending = "=";
  }

  protected read(pair: string): void {
    const name = this.#wantedName(pair);
    if (name !== undefined) {
      this.picker.take([name, isTooLong(pair) ? undefined : formDecoded(pair.slice(pair.indexOf("=") + 1))]);
    }
  }

  /** Padding, or a NUL, can make a short name of one that is too long to keep. */
  #wantedName(pair: string): string | undefined {
    const equals = pair.indexOf("=");
    const cut = isTooLong(pair) && (equals < 0 || equals >= MAX_FIELD_BYTES);
    if (equals <= 0 && !cut) return undefined;
    const name = formDecoded(pair.slice(0, cut ? MAX_FIELD_BYTES : equals)).trim();
    if (cut && name.replace(/^[\s?[\]]+/, "").length < KEPT_END) return "";
    return name && this.picker.wants(name) ? name : undefined;
  }
}

/** Every spelling of a part's name that some parser takes. Rack falls back on the part's id, and then on its type. */
const PART_NAME = /(?:(?<![\w-])name\*?\s*=|content-(?:id|type):)[\s"']*(?:[\w-]{1,20}'[\w-]{0,20}')?([^"';\s]*)/gi;
/** With a line that does not end in CRLF, or a name in pieces, parsers differ on where a part is or what it is called. */
const ODD_HEAD = /\r(?!\n)|(?<!\r)\n|(?<![\w-])name\*\d/i;
const ENCODED_VALUE = /transfer-encoding\s*:(?!\s*(?:binary|[78]bit))/i;

class MultipartFields extends SeparatedFields {
  #delimiter: string;
  /** How often the delimiter has come other than on a line of its own, where only some parsers take it. */
  #strays = 0;
  #tail = "";
  #afterCrlf = true;
  /** The lines so far, while a part's head is being read. */
  #head?: string;
  #name?: string;
  #value = "";
  #inDoubt = false;

  constructor(picker: Picker, type: string) {
    super(picker, /\n/);
    this.#delimiter = `--${boundaryOf(type)}`;
    if (!boundaryOf(type)) this.#doubt();
  }

  get inField(): boolean {
    return this.#name !== undefined;
  }

  override push(text: string): void {
    if (this.#inDoubt) return;
    const searched = this.#tail + text;
    this.#strays += searched.split(this.#delimiter).length - 1;
    this.#tail = searched.slice(1 - this.#delimiter.length);
    super.push(text);
    if (this.#strays > (this.pending.startsWith(this.#delimiter) ? 1 : 0)) this.#doubt();
    if (this.inField && isTooLong(this.pending)) this.end();
  }

  override end(): void {
    super.end();
    this.#endPart();
    if (this.#strays > 0) this.#doubt();
  }

  protected read(line: string): void {
    const rest = this.#afterCrlf && line.startsWith(this.#delimiter) && line.slice(this.#delimiter.length);
    this.#afterCrlf = line.endsWith("\r");
    if (this.#head !== undefined) this.#readHead(line);
    else if (rest === "\r" || rest === "--\r" || rest === "--") {
      this.#strays--;
      this.#endPart();
      this.#head = "";
    } else if (this.inField && isTooLong(this.#value += `${line}\n`)) this.#endPart();
  }

  #readHead(line: string): void {
    const head = this.#head += `${line}\n`;
    // A name could stand past the end of what is kept.
    if (isTooLong(head) || ODD_HEAD.test(`${line}\n`)) return this.#doubt();
    if (line !== "\r") return;
    this.#head = undefined;
    // PHP joins a line that has no colon to the one before.
    for (const [, spelled] of (head + head.replaceAll("\r\n", "")).matchAll(PART_NAME)) {
      const name = percentDecoded(spelled).replaceAll("\\", "");
      if (this.picker.wants(name)) this.#name = name;
    }
    if (this.inField && (ENCODED_VALUE.test(head) || !hasPlainCharset(head))) this.#doubt();
  }

  #endPart(): void {
    if (this.#name) this.picker.take([this.#name, isTooLong(this.#value) ? undefined : this.#value.trim()]);
    [this.#name, this.#value] = [undefined, ""];
  }

  #doubt(): void {
    if (!this.#inDoubt) this.picker.take(ANY_FIELD);
    this.#inDoubt = true;
    this.#name = this.#head = undefined;
  }
}

class JsonFields implements Format {
  /** Of braces and brackets. It is -1 once the body has turned out to be no object. */
  #depth = 0;
  #inString = false;
  #escaped = false;
  #beforeColon = true;
  /** The last key, if it is wanted. */
  #name?: string;
  /** A key or a wanted value, as it is spelled. */
  #kept?: string;

  constructor(readonly picker: Picker) {}

  get inField(): boolean {
    return this.#kept !== undefined && !this.#beforeColon;
  }

  push(text: string): void {
    for (let at = 0; at < text.length && this.#depth >= 0; at++) {
      if (this.#inString && this.#kept === undefined && !this.#escaped) at = endOfPlainText(text, at);
      const byte = text.charCodeAt(at);
      // Without its NULs, UTF-16 reads as ASCII does.
      if (!byte) continue;
      if (this.#inString) this.#readString(byte);
      else this.#readStructure(byte);
    }
  }

  end(): void {
    if (this.#inString) this.#endString();
  }

  #readStructure(byte: number): void {
    if (this.#name && this.#depth === 1 && !this.#beforeColon && byte > 0x20 && byte !== QUOTE) {
      if (this.picker.anyValue) this.picker.take([this.#name, undefined]);
      this.#name = undefined;
    }
    if (this.#depth === 0) this.#depth = byte === OPEN_BRACE ? 1 : byte > 0x20 && byte < 0x80 ? -1 : 0;
    else if (byte === OPEN_BRACE || byte === OPEN_BRACKET) this.#depth++;
    else if (byte === CLOSE_BRACE || byte === CLOSE_BRACKET) this.#depth = this.#depth - 1 || -1;
    else if (byte === QUOTE) {
      this.#inString = true;
      if (this.#depth === 1 && (this.#beforeColon || this.#name)) this.#kept = "";
    } else if (this.#depth === 1 && (byte === COMMA || byte === COLON)) this.#beforeColon = byte === COMMA;
  }

  #readString(byte: number): void {
    if (byte === QUOTE && !this.#escaped) {
      this.#inString = false;
      return this.#endString();
    }
    this.#escaped = byte === BACKSLASH && !this.#escaped;
    if (this.#kept !== undefined && isTooLong(this.#kept += String.fromCharCode(byte))) this.#endString();
  }

  #endString(): void {
    if (this.#kept === undefined) return;
    const text = isTooLong(this.#kept) ? undefined : jsonDecoded(this.#kept);
    this.#kept = undefined;
    if (!this.#beforeColon) this.picker.take([this.#name!, text]);
    this.#name = this.#beforeColon && text && this.picker.wants(text) ? text : undefined;
  }
}

/** The offset of the next quote or backslash. Nearly all of a prompt passes here. */
function endOfPlainText(text: string, at: number): number {
  for (let code; at < text.length && (code = text.charCodeAt(at)) !== 0x22 && code !== 0x5c;) at++;
  return at;
}

function jsonDecoded(spelled: string): string {
  const text = /[\x80-\xff]/.test(spelled) ? Buffer.from(spelled, "latin1").toString() : spelled;
  if (!text.includes("\\")) return text;
  return text.replace(
    /\\(?:u([\da-f]{4})|([/"\\]))/gi,
    (_, code, plain) => plain ?? String.fromCharCode(parseInt(code, 16)),
  );
}
