import { hash, randomBytes } from "node:crypto";

/** As a login's name, it stands for whichever agent the token belongs to. */
export const ANY_AGENT = "crabtrap";

export function newToken(): string {
  return `crab_${randomBytes(24).toString("hex")}`;
}

/** A token is random, so a plain hash cannot be turned back, and comparing hashes gives nothing away. */
export function tokenHash(token: string): string {
  return `sha256:${hash("sha256", token)}`;
}
