/** Picks fields by name from the top level of a form, a multipart body or a JSON object, piece by piece and at any size. */
import type { Buffer } from "node:buffer";
import { type Header, headerValue } from "../http/message.ts";
import { slicesOf } from "../http/slices.ts";
import { FormFields } from "./fields/form_fields.ts";
import { ANY_FIELD, type Field, type FieldFormat, type Picker } from "./fields/format.ts";
import { JsonFields } from "./fields/json_fields.ts";
import { MultipartFields } from "./fields/multipart_fields.ts";

export type { Field };

const MAX_FOUND = 100;

/** Whether the head says that the body is a form or JSON. */
export function declaresFields(headers: Header[]): boolean {
  return /^application\/(?:x-www-form-urlencoded|(?:[\w.-]+\+)?json)\s*(?:;|$)/i.test(
    headerValue(headers, "content-type") ?? "",
  );
}

export class FieldReader {
  #formats: FieldFormat[];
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
    if (type === "" || (parted ? /url-?encoded/i : /url-?encoded|multipart/i).test(type)) {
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
    for (const { text } of slicesOf(chunk)) {
      if (this.#count > MAX_FOUND) break;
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
