/** Picks fields by name from the top level of a form, a multipart body or a JSON object, piece by piece and at any size. */
import { Buffer } from "node:buffer";
import { type Header, headerValue } from "../http/message.ts";
import { percentDecoded } from "./path.ts";

/** A field that is longer than `MAX_FIELD_BYTES` has no value. */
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
  constructor(headers: Header[], wants: (name: string) => boolean) {
    const picker = { wants, take: (field: Field) => this.#found.push(field) };
    const type = headerValue(headers, "content-type") ?? "";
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
const extended = (text: string, more: string): string => isTooLong(text) ? text : text + more;

/** Text in pieces between separators. Of a long piece, only the opening is kept. */
abstract class SeparatedFields implements Format {
  abstract readonly inField: boolean;
  protected pending = "";

  constructor(readonly picker: Picker, readonly separator: RegExp) {}

  protected abstract read(piece: string): void;

  push(chunk: Buffer): void {
    const [first, ...others] = chunk.toString("latin1").split(this.separator);
    this.pending = extended(this.pending, first);
    for (const piece of others) {
      this.read(this.pending);
      this.pending = piece;
    }
  }

  end(): void {
    this.read(this.pending);
    this.pending = "";
  }
}

const formDecoded = (text: string): string => percentDecoded(text.replaceAll("+", " "));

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
    const name = equals > 0 && equals < MAX_FIELD_BYTES ? formDecoded(pair.slice(0, equals)).trim() : "";
    return name && this.picker.wants(name) ? name : undefined;
  }
}

class MultipartFields extends SeparatedFields {
  #delimiters: string[];
  #inHead = false;
  #name?: string;
  #value = "";

  constructor(picker: Picker, type: string) {
    super(picker, /\n/);
    const boundaries = type.matchAll(/boundary\s*=\s*"?([^";,]{1,200})/gi).take(4);
    this.#delimiters = [...boundaries].map(([, boundary]) => `--${boundary.trim()}`);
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
    if (this.#delimiters.some((delimiter) => line.startsWith(delimiter))) {
      this.#endPart();
      this.#inHead = true;
    } else if (this.#inHead) this.#readHead(line);
    else if (this.inField && isTooLong(this.#value += `${line}\n`)) this.#endPart();
  }

  #readHead(line: string): void {
    // A name could stand past the end of what is kept.
    if (isTooLong(line)) return this.picker.take(["", undefined]);
    this.#inHead = line !== "" && line !== "\r";
    for (const [, spelled] of line.matchAll(/(?<![\w-])name\*?\s*=\s*(?:[\w-]{1,20}'')?["']?([^"';\s]*)/gi)) {
      const name = percentDecoded(spelled).replaceAll("\\", "");
      if (this.picker.wants(name)) this.#name = name;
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
    if (this.#beforeColon) this.#name = text && this.picker.wants(text) ? text : undefined;
    else this.picker.take([this.#name!, text]);
  }
}

/** The offset of the next quote or backslash. Nearly all of a prompt passes here. */
function endOfPlainText(bytes: Uint8Array, at: number): number {
  while (at < bytes.length && bytes[at] !== 0x22 && bytes[at] !== 0x5c) at++;
  return at;
}

const jsonDecoded = (text: string): string =>
  text.replace(/\\(?:u([\da-f]{4})|([/"\\]))/gi, (_, code, plain) => plain ?? String.fromCharCode(parseInt(code, 16)));
