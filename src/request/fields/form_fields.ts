import { formDecoded } from "../form.ts";
import { isTooLong, MAX_FIELD_BYTES, MAX_NAME_BYTES, type Picker, SeparatedFields } from "./format.ts";

export class FormFields extends SeparatedFields {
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
    if (cut && name.replace(/^[\s?[\]]+/, "").length < MAX_NAME_BYTES) return "";
    return name && this.picker.wants(name) ? name : undefined;
  }
}
