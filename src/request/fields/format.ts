/** What the readers of each format share. */

/** A field that cannot be read, or is longer than `MAX_FIELD_BYTES`, has no value. One that could be any has no name. */
export type Field = [name: string, value: string | undefined];

export const ANY_FIELD: Field = ["", undefined];
export const MAX_FIELD_BYTES = 8 * 1024;

export interface FieldFormat {
  /** One character a byte. */
  push(text: string): void;
  end(): void;
  readonly inField: boolean;
}

export interface Picker {
  wants(name: string): boolean;
  take(field: Field): void;
  /** A JSON value that is no string counts too, as a field with no value. */
  anyValue?: boolean;
}

/** No name that is asked for is longer. */
export const MAX_NAME_BYTES = 256;

export const isTooLong = (text: { length: number }): boolean => text.length > MAX_FIELD_BYTES;
const abridged = (text: string): string => isTooLong(text) ? text.slice(0, MAX_FIELD_BYTES) + text.slice(-2) : text;

/** Text in pieces between separators. Of a long piece, only the opening and the very end are kept. */
export abstract class SeparatedFields implements FieldFormat {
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
