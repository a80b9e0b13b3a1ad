/** How the start of a credential looks in each encoding. */
import { Buffer } from "node:buffer";

export type Encoding = "plain" | "base64" | "hex";

export interface Spelling {
  encoding: Encoding;
  /** The first three units that depend on the credential alone. */
  anchor: string;
  /** In base64, the first bits of a credential can share a digit with what comes before it. The anchor omits them. */
  sharedBits: number;
  /** How many of the credential's characters the anchor tells. */
  tells: number;
}

const TELLS = { plain: 3, base64: 2, hex: 1 };

export function spellingsOf(prefix: string): Spelling[] {
  const bytes = Buffer.from(`\0\0${prefix.slice(0, 3)}`, "latin1");
  const spelled = (encoding: Encoding, texts: string[], from = 0, sharedBits = 0): Spelling[] =>
    [...new Set(texts.map((text) => text.slice(from, from + 3)))].map((anchor) => ({
      encoding,
      anchor,
      sharedBits,
      tells: TELLS[encoding],
    }));
  const base64 = (from: number): string[] => [bytes.toString("base64", from), bytes.toString("base64url", from)];
  const hex = bytes.toString("hex", 2);
  return [
    ...spelled("plain", [prefix.replace(/[\r\n]/g, "")]),
    ...spelled("hex", [hex, hex.toUpperCase()]),
    ...spelled("base64", base64(2)),
    ...spelled("base64", base64(1), 2, 4),
    ...spelled("base64", base64(0), 3, 2),
  ];
}
