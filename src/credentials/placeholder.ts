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

/** For a value that changes, and that `env` does not have. Telegram's libraries check a token's shape. */
export function standInFor(name: string, hosts: string[], key: Uint8Array): string {
  return placeholderFor(name, hosts.includes("api.telegram.org") ? "1000000000:AA".padEnd(46) : "".padEnd(40), key);
}

export const keyIdName = (name: string): string => name.replace(/SECRET_ACCESS_KEY$/, "ACCESS_KEY_ID");

export function keyIdFor(name: string, key: Uint8Array): string {
  return placeholderFor(keyIdName(name), "AKIA".padEnd(20), key).toUpperCase();
}

/** Why a variable's own value cannot be put in by the proxy, where its name or value shows that. */
export function whyUnswappable(name: string, value: string = ""): string | undefined {
  if (/AWS_(?:SECRET_ACCESS_KEY|ACCESS_KEY_ID|SESSION_TOKEN)/i.test(name) || /^A[KS]IA[A-Z\d]{16}$/.test(value)) {
    return 'cannot be swapped in, since the agent signs requests with it; give AWS_SECRET_ACCESS_KEY the line "aws: {}"';
  }
  if (value.includes("PRIVATE KEY-----")) {
    return "cannot be swapped in, since the agent signs with it; see the sources github_app and google";
  }
  if (/REFRESH_?TOKEN/i.test(name) || /^(?:1\/\/0|ghr_|sk-ant-ort01-)/.test(value)) {
    return "cannot be swapped in, since it buys real tokens; name it as the refresh_token of a secret with oauth";
  }
}
