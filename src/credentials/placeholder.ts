import { createHash, createHmac } from "node:crypto";
import { publicPrefix } from "./formats.ts";

const ALPHANUMERIC = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";

/** It has the value's length and public prefix, since SDKs check those. The rest comes from the key and the name alone. */
export function placeholderFor(name: string, value: string, key: Uint8Array): string {
  const prefix = publicPrefix(value);
  const seed = createHmac("sha256", key).update(name).digest();
  const bytes = createHash("shake256", { outputLength: value.length - prefix.length }).update(seed).digest();
  return prefix + Array.from(bytes, (byte) => ALPHANUMERIC[byte % ALPHANUMERIC.length]).join("");
}

/** Why a secret cannot be put in by the proxy, where its name or value shows that. */
export function whyUnswappable(name: string, value: string = ""): string | undefined {
  if (
    /AWS_(?:SECRET_ACCESS_KEY|ACCESS_KEY_ID|SESSION_TOKEN)/i.test(name) ||
    /^A[KS]IA[A-Z\d]{16}$|PRIVATE KEY-----/.test(value)
  ) {
    return "cannot be a placeholder, since the agent signs requests with it; give the agent a narrow, short-lived key";
  }
  if (/REFRESH_?TOKEN/i.test(name) || /^(?:1\/\/0|ghr_)/.test(value)) {
    return "cannot be a placeholder, since a refresh token travels in a body; list an access token in its place";
  }
}
