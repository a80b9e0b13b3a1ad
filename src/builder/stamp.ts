/** A draft's last line has a hash of the rest, which shows whether a person has edited it since. */
import { shortHash } from "../short_hash.ts";

const STAMPS = /^# Draft \w+\. build-policy may replace this file until it is edited\.\r?\n/gm;

/** A draft that starts from an earlier one has that one's stamp among its comments. */
export const unstamped = (text: string): string => text.replace(STAMPS, "");

export function stamped(text: string): string {
  const rest = unstamped(text);
  return `${rest}# Draft ${shortHash(rest)}. build-policy may replace this file until it is edited.\n`;
}

export const isUnedited = (text: string): boolean => stamped(text) === text;
