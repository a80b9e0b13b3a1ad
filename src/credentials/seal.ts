/**
 * The placeholder for a token that a host has issued is that token, encrypted. So it needs no store, and holds across
 * restarts and across a fleet.
 */
import { Buffer } from "node:buffer";
import { createCipheriv, createDecipheriv, createHmac } from "node:crypto";

const MARK = "crabtrap_";
const IV_BYTES = 12;
const TAG_BYTES = 16;
/** A JWT keeps its claims, since clients read its expiry. */
const CLAIMS = /^eyJ[\w-]+\.[\w-]+\.(?=[\w-]+$)/;
const SEALED = /(?<![\w-])(eyJ[\w-]+\.[\w-]+\.)?crabtrap_([\w-]{40,})/g;

export const holdsSealed = (text: string): boolean => text.includes(MARK);
export const firstSealed = (text: string): string | undefined => text.matchAll(SEALED).next().value?.[0];
export const withoutSealed = (text: string): string => holdsSealed(text) ? text.replace(SEALED, " ") : text;

export interface Sealed {
  value: string;
  /** The secret that it was issued for. */
  secret: string;
  /** Hosts, beside the secret's, that its issuer named with it. */
  hosts?: string[];
}

export class TokenCipher {
  readonly #key: Buffer;
  readonly #ivKey: Buffer;

  /** Only the same `owner` can open what was sealed. */
  constructor(key: Uint8Array, owner: string) {
    [this.#key, this.#ivKey] = ["seal", "iv"].map((use) =>
      createHmac("sha256", key).update(`\0${use} ${owner}`).digest()
    );
  }

  /** The same token always gets the same placeholder. */
  close({ value, secret, hosts }: Sealed): string {
    const claims = CLAIMS.exec(value)?.[0] ?? "";
    const content = JSON.stringify([value.slice(claims.length), secret, hosts]);
    const iv = createHmac("sha256", this.#ivKey).update(claims + content).digest().subarray(0, IV_BYTES);
    const cipher = createCipheriv("aes-256-gcm", this.#key, iv).setAAD(Buffer.from(claims));
    const bytes = Buffer.concat([iv, cipher.update(content), cipher.final(), cipher.getAuthTag()]);
    return claims + MARK + bytes.toString("base64url");
  }

  /** `fill` gets nothing for a placeholder that this did not make. */
  replaceIn(text: string, fill: (placeholder: string, sealed?: Sealed) => string): string {
    return text.replace(SEALED, (placeholder, claims = "", digits) => fill(placeholder, this.#open(claims, digits)));
  }

  open(placeholder: string): Sealed | undefined {
    const [found] = placeholder.matchAll(SEALED);
    return found && this.#open(found[1] ?? "", found[2]);
  }

  #open(claims: string, digits: string): Sealed | undefined {
    const bytes = Buffer.from(digits, "base64url");
    const decipher = createDecipheriv("aes-256-gcm", this.#key, bytes.subarray(0, IV_BYTES));
    decipher.setAAD(Buffer.from(claims)).setAuthTag(bytes.subarray(-TAG_BYTES));
    try {
      const content = Buffer.concat([decipher.update(bytes.subarray(IV_BYTES, -TAG_BYTES)), decipher.final()]);
      const [rest, secret, hosts] = JSON.parse(content.toString());
      return { value: claims + rest, secret, hosts: hosts ?? undefined };
    } catch {
      return undefined;
    }
  }
}
