/** Picks fields by name from the top level of a form, a multipart body or a JSON object, piece by piece and at any size. */
import { Buffer } from "node:buffer";
import { type Header, headerValue } from "../http/message.ts";
import { formDecoded } from "./form.ts";
import { boundaryOf } from "./multipart.ts";
import { percentDecoded } from "./path.ts";
import { hasPlainCharset } from "./text.ts";

/** A field that cannot be read, or is longer than `MAX_FIELD_BYTES`, has no value. One that could be any has no name. */
export type Field = [name: string, value: string | undefined];

const MAX_FIELD_BYTES = 8 * 1024;
const [QUOTE, BACKSLASH, COMMA, COLON, OPEN_BRACE, CLOSE_BRACE, OPEN_BRACKET, CLOSE_BRACKET] = Buffer.from('"\\,:{}[]');

interface Format {
  push(chunk: Buffer): void;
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

  /** Servers read JSON whatever its declared type, and a body with no type as a form. */
  constructor(headers: Header[], wants: (name: string) => boolean, options?: Pick<Picker, "anyValue">) {
    const picker = { ...options, wants, take: (field: Field) => this.#found.push(field) };
    const type = headerValue(headers, "content-type") ?? "";
    // Express decodes JSON from UTF-7, and Django a form from EBCDIC.
    if (/charset\*?\s*=\W*(?:utf.?7|ibm|cp.?(?:0|5|11)|ebcdic)/i.test(type)) picker.take(["", undefined]);
    this.#formats = [new JsonFields(picker)];
    if (type === "" || /urlencoded/i.test(type)) this.#formats.push(new FormFields(picker));
    if (/multipart/i.test(type)) this.#formats.push(new MultipartFields(picker, type));
  }

  /** Whether a wanted field has begun and not ended. */
  get inField(): boolean {
    return this.#formats.some(({ inField }) => inField);
  }

  /** Returns the wanted fields that end in this chunk. */
  push(chunk: Buffer): Field[] {
    for (const format of this.#formats) format.push(chunk);
    return this.#found.splice(0);
  }

  end(): Field[] {
    for (const format of this.#formats) format.end();
    return this.#found.splice(0);
  }
}

export function fieldsOf(content: Buffer, headers: Header[], wants: (name: string) => boolean): Field[] {
  const reader = new FieldReader(headers, wants);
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

  push(chunk: Buffer): void {
    const [first, ...others] = chunk.toString("latin1").split(this.separator);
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

  override push(chunk: Buffer): void {
    super.push(chunk);
    if (!isTooLong(this.pending) || this.#wantedName(this.pending) === undefined) return;
    this.end();
    this.pending = "=";
  }

  protected read(pair: string): void {
    const name = this.#wantedName(pair);
    if (name) this.picker.take([name, isTooLong(pair) ? undefined : formDecoded(pair.slice(pair.indexOf("=") + 1))]);
  }

  #wantedName(pair: string): string | undefined {
    const equals = pair.indexOf("=");
    if (equals <= 0) return undefined;
    const name = equals < MAX_FIELD_BYTES ? formDecoded(pair.slice(0, equals)).trim() : "";
    return name && this.picker.wants(name) ? name : undefined;
  }
}

/** Every spelling of a part's name that some parser takes. Rack falls back on the part's id, and then on its type. */
const PART_NAME = /(?:(?<![\w-])name\*?\s*=|content-(?:id|type):)\s*(?:[\w-]{1,20}'[\w-]*')?["']?\s*([^"';\s]*)/gi;
/** With these, parsers differ on a part's name or on its value. */
const CONTINUED_NAME = /(?<![\w-])name\*\d/i;
const ENCODED_VALUE = /transfer-encoding\s*:(?!\s*(?:binary|[78]bit))/i;

class MultipartFields extends SeparatedFields {
  #delimiter: string;
  /** The lines so far, while a part's head is being read. */
  #head?: string;
  #name?: string;
  #value = "";

  constructor(picker: Picker, type: string) {
    super(picker, /\n/);
    const boundary = boundaryOf(type);
    if (!boundary && /boundary/i.test(type)) picker.take(["", undefined]);
    this.#delimiter = `--${boundary}`;
  }

  get inField(): boolean {
    return this.#name !== undefined;
  }

  override push(chunk: Buffer): void {
    super.push(chunk);
    if (this.inField && isTooLong(this.pending)) this.end();
  }

  override end(): void {
    super.end();
    this.#endPart();
  }

  protected read(line: string): void {
    if (this.#head !== undefined) this.#readHead(line);
    // Rack also takes a delimiter that only ends its line.
    else if (line.startsWith(this.#delimiter) || line.endsWith(`${this.#delimiter}\r`)) {
      if (this.inField) this.#value += line.slice(0, line.indexOf(this.#delimiter));
      this.#endPart();
      this.#head = line.slice(-1);
    } else if (this.inField && isTooLong(this.#value += `${line}\n`)) this.#endPart();
  }

  #readHead(line: string): void {
    const ends = line === "" || line === "\r";
    const head = this.#head += `\n${line}`;
    if (!ends && !isTooLong(head)) return;
    this.#head = undefined;
    // Only some parsers end a head at a bare line feed, and a name could stand past the end of what is kept.
    if (isTooLong(head) || !head.endsWith("\r\n\r") || CONTINUED_NAME.test(head)) this.picker.take(["", undefined]);
    if (isTooLong(head)) return;
    // PHP joins a line that has no colon to the one before.
    for (const [, spelled] of `${head}\n${head.replace(/[\r\n]/g, "")}`.matchAll(PART_NAME)) {
      const name = percentDecoded(spelled).replaceAll("\\", "");
      if (this.picker.wants(name)) this.#name = name;
    }
    if (this.#name && (ENCODED_VALUE.test(head) || !hasPlainCharset(head))) {
      this.picker.take([this.#name, undefined]);
      this.#name = undefined;
    }
  }

  #endPart(): void {
    if (this.#name) this.picker.take([this.#name, isTooLong(this.#value) ? undefined : this.#value.trim()]);
    [this.#name, this.#value] = [undefined, ""];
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
  /** The bytes of a key, or of a wanted value. */
  #kept?: number[];

  constructor(readonly picker: Picker) {}

  get inField(): boolean {
    return this.#kept !== undefined && !this.#beforeColon;
  }

  push(bytes: Buffer): void {
    for (let at = 0; at < bytes.length && this.#depth >= 0; at++) {
      if (this.#inString && !this.#kept && !this.#escaped) at = endOfPlainText(bytes, at);
      // Without its NULs, UTF-16 reads as ASCII does.
      if (!bytes[at]) continue;
      if (this.#inString) this.#readString(bytes[at]);
      else this.#readStructure(bytes[at]);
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
      if (this.#depth === 1 && (this.#beforeColon || this.#name)) this.#kept = [];
    } else if (this.#depth === 1 && (byte === COMMA || byte === COLON)) this.#beforeColon = byte === COMMA;
  }

  #readString(byte: number): void {
    if (byte === QUOTE && !this.#escaped) {
      this.#inString = false;
      return this.#endString();
    }
    this.#escaped = byte === BACKSLASH && !this.#escaped;
    if (this.#kept && this.#kept.push(byte) > MAX_FIELD_BYTES) this.#endString();
  }

  #endString(): void {
    if (!this.#kept) return;
    const text = isTooLong(this.#kept) ? undefined : jsonDecoded(Buffer.from(this.#kept).toString());
    this.#kept = undefined;
    if (!this.#beforeColon) this.picker.take([this.#name!, text]);
    this.#name = this.#beforeColon && text && this.picker.wants(text) ? text : undefined;
  }
}

/** The offset of the next quote or backslash. Nearly all of a prompt passes here. */
function endOfPlainText(bytes: Uint8Array, at: number): number {
  while (at < bytes.length && bytes[at] !== 0x22 && bytes[at] !== 0x5c) at++;
  return at;
}

const jsonDecoded = (text: string): string =>
  text.replace(/\\(?:u([\da-f]{4})|([/"\\]))/gi, (_, code, plain) => plain ?? String.fromCharCode(parseInt(code, 16)));
