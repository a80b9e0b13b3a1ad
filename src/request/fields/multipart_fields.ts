/**
 * A body in the form that browsers write is read part by part. Parsers differ on any other, such as one whose lines end
 * in a bare LF, so that is in doubt if a wanted name stands anywhere in it as a part's name would.
 */
import { boundaryOf } from "../multipart.ts";
import { percentDecoded } from "../path.ts";
import { hasPlainCharset } from "../text.ts";
import { ANY_FIELD, isTooLong, MAX_NAME_BYTES, type Picker, SeparatedFields } from "./format.ts";

/** Every spelling of a part's name that some parser takes. Rack falls back on the part's id, and then on its type. */
const BEFORE_NAME = String.raw`(?:(?<![\w-])name\*? ?=|content-(?:id|type):)[ "']{0,4}(?:[\w-]{1,20}'[\w-]{0,20}')?`;
/** A name ends at a space, or only at its quote. */
const PART_NAMES = [`"'; `, `"';`].map((ends) =>
  new RegExp(`${BEFORE_NAME}([^${ends}]{256}|[^${ends}]{0,255}(?=[${ends}]))`, "gi")
);
const MAY_NAME = /n[\r\n]*a[\r\n]*m[\r\n]*e|content-/i;
/** A name in pieces could be any. */
const CONTINUED_NAME = /; ?name\*\d/i;
const ENCODED_VALUE = /transfer-encoding\s*:(?!\s*(?:binary|[78]bit))/i;

/** With one character for each run of white space, and a `;` for an empty line, which ends a name. */
function squeezed(text: string): string {
  return text.replace(/\s{2,}|[^\S ]/g, (run) => /\n\r?\n|\r\r/.test(run) ? ";\n" : /^[\r\n]+$/.test(run) ? "\n" : " ");
}

function namesIn(text: string): string[] {
  // PHP joins a line that has no colon to the one before.
  const joined = [text.replaceAll("\n", " "), text.replace(/\n(?=[^\n:]{0,256}:)/g, " ").replaceAll("\n", "")];
  const matches = PART_NAMES.flatMap((pattern) => joined.flatMap((reading) => [...reading.matchAll(pattern)]));
  return matches.map(([, name]) => percentDecoded(name).replaceAll("\\", ""));
}

export class MultipartFields extends SeparatedFields {
  #delimiter: string;
  /** How often the delimiter has come other than on a line of its own. */
  #strays = 0;
  #afterCrlf = true;
  /** The ends of the text so far, for a delimiter and for a name that a chunk has cut. */
  #tails = { raw: "", squeezed: "" };
  /** The lines so far, while a part's head is being read. */
  #head?: string;
  #name?: string;
  #value = "";
  #odd: boolean;
  #mentions = false;

  constructor(picker: Picker, type: string) {
    super(picker, /\n/);
    this.#delimiter = `--${boundaryOf(type)}`;
    this.#odd = !boundaryOf(type);
  }

  get inField(): boolean {
    return this.#name !== undefined;
  }

  override push(text: string): void {
    if (this.#odd && this.#mentions) return;
    this.#mentions ||= this.#mentionsName(text);
    if (!this.#odd) {
      const searched = this.#tails.raw + text;
      this.#strays += searched.split(this.#delimiter).length - 1;
      this.#tails.raw = searched.slice(1 - this.#delimiter.length);
      super.push(text);
      this.#odd ||= this.#strays > (this.pending.startsWith(this.#delimiter) ? 1 : 0);
      if (this.inField && isTooLong(this.pending)) this.#endPart(true);
    }
    if (this.#odd && this.#mentions) this.picker.take(ANY_FIELD);
  }

  override end(): void {
    if (this.#odd) return;
    super.end();
    this.#endPart();
    if ((this.#odd || this.#strays > 0) && this.#mentions) this.picker.take(ANY_FIELD);
  }

  #mentionsName(text: string): boolean {
    const searched = this.#tails.squeezed + text;
    // Most of a file that is no text has no name in it.
    const plain = MAY_NAME.test(searched) ? squeezed(searched) : undefined;
    // A CR may be the first half of a line's end.
    const tail = plain && searched.endsWith("\r") ? `${squeezed(searched.slice(0, -1))}\r` : plain ?? searched;
    this.#tails.squeezed = tail.slice(-2 * MAX_NAME_BYTES);
    return plain !== undefined && (CONTINUED_NAME.test(plain) || namesIn(plain).some(this.picker.wants));
  }

  protected read(line: string): void {
    if (this.#odd) return;
    const rest = this.#afterCrlf && line.startsWith(this.#delimiter) && line.slice(this.#delimiter.length);
    this.#afterCrlf = line.endsWith("\r");
    if (this.#head !== undefined) this.#readHead(line);
    else if (rest === "\r" || rest === "--\r" || rest === "--") {
      this.#strays--;
      this.#endPart();
      this.#head = "";
    } else if (this.inField && isTooLong(this.#value += `${line}\n`)) this.#endPart(true);
  }

  #readHead(line: string): void {
    const head = this.#head += `${line}\n`;
    this.#odd = isTooLong(head) || !/^(?:[\w-]+:[^\r]*)?\r$/.test(line);
    if (this.#odd || line !== "\r") return;
    this.#head = undefined;
    const plain = squeezed(head);
    this.#name = namesIn(plain).findLast(this.picker.wants);
    this.#odd = CONTINUED_NAME.test(plain) || (this.inField && (ENCODED_VALUE.test(head) || !hasPlainCharset(head)));
  }

  #endPart(tooLong: boolean = false): void {
    if (this.#name) this.picker.take([this.#name, tooLong ? undefined : this.#value.trim()]);
    [this.#name, this.#value] = [undefined, ""];
  }
}
