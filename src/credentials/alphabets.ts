/** Kinds of byte, a bit each, so that one look-up tells all that a byte can be. */

export type Alphabet = number;

const KINDS = new Int32Array(256);
let count = 0;

function alphabet(character: RegExp): Alphabet {
  const bit = 1 << count++;
  for (let byte = 0; byte < 128; byte++) if (character.test(String.fromCharCode(byte))) KINDS[byte] |= bit;
  return bit;
}

export const DIGITS = alphabet(/\d/);
export const HEX = alphabet(/[a-f\d]/);
export const UPPER = alphabet(/[A-Z\d]/);
export const LOWER = alphabet(/[a-z\d]/);
export const CAPITALS = alphabet(/[A-Z]/);
export const ALNUM = alphabet(/[A-Za-z\d]/);
export const DASHED = alphabet(/[A-Za-z\d-]/);
export const WORD = alphabet(/\w/);
export const URL_SAFE = alphabet(/[\w-]/);
export const DOTTED = alphabet(/[\w.-]/);
export const BASE64 = alphabet(/[A-Za-z\d+/]/);
export const PADDED_BASE64 = alphabet(/[A-Za-z\d+/=]/);
export const LOWER_WORDS = alphabet(/[a-z_-]/);
export const UPPER_WORDS = alphabet(/[A-Z_-]/);
/** What stands between a name and its value. */
export const ASSIGNMENT = alphabet(/[ \t"'`\\:=>\]+]/);
/** Any spelling of any format is made of these. */
export const SPELLED = alphabet(/[\w.~+/%\\\r\n-]/);
/** The same for a private key's lines and an AWS secret key, whose prefixes stand apart from them. */
export const SPELLED_BASE64 = alphabet(/[A-Za-z\d+/=%\\\r\n]/);

export const ALPHABETS: number = count;

/** The end of the bytes, which is negative, is of no kind. */
export const kindsOf = (byte: number): number => KINDS[byte & 255];
export const isIn = (alphabet: Alphabet, byte: number): boolean => (KINDS[byte & 255] & alphabet) !== 0;
