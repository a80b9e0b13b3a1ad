/** AWS's Signature Version 4, over a request exactly as it is spelled. */
import { LRUCache } from "lru-cache";
import type { Buffer } from "node:buffer";
import { createHmac, hash } from "node:crypto";
import { latin1Bytes } from "../../http/latin1.ts";
import { type Header, headerValue } from "../../http/message.ts";

export const ALGORITHM = "AWS4-HMAC-SHA256";
const AUTHORIZATION =
  /^AWS4-HMAC-SHA256 +Credential=([^\s,]{1,300}), *SignedHeaders=([^\s,]{1,4000}), *Signature=([\da-f]{64})$/;
const CREDENTIAL = /^(\w+)\/(\d{8}\/[\w-]*\/([\w-]+)\/aws4_request)$/;

export interface Signature {
  keyId: string;
  /** Date, region and service. */
  scope: string;
  service: string;
  time: string;
  /** The headers that it covers. */
  names: string[];
  value: string;
  /** It is a presigned URL's. */
  inQuery: boolean;
}

/** What a signature covers beside the headers. */
export interface Canonical {
  method: string;
  path: string;
  query: string;
  payload: string;
}

export function signatureOf(query: string, headers: Header[]): Signature | undefined {
  const inQuery = query.includes("X-Amz-Signature=");
  const parameters = inQuery ? new URLSearchParams(query) : undefined;
  const [credential, names, value, time] = parameters
    ? ["Credential", "SignedHeaders", "Signature", "Date"].map((name) => parameters.get(`X-Amz-${name}`))
    : [
      ...AUTHORIZATION.exec(headerValue(headers, "authorization") ?? "")?.slice(1) ?? [],
      headerValue(headers, "x-amz-date"),
    ];
  const [, keyId, scope, service] = CREDENTIAL.exec(credential ?? "") ?? [];
  return keyId && names && value && time
    ? { keyId, scope, service, time, names: names.split(";"), value, inQuery }
    : undefined;
}

export const sha256 = (data: string | Buffer): string => hash("sha256", data);
const hmac = (key: string | Buffer, text: string): Buffer => createHmac("sha256", key).update(text).digest();
const signingKeys = new LRUCache<string, Buffer>({ max: 200 });

/** `lines` are what follows the time and the scope in the string to sign. */
export function sign(secret: string, { scope, time }: Signature, algorithm: string, ...lines: string[]): string {
  let key = signingKeys.get(`${scope} ${secret}`);
  if (!key) {
    signingKeys.set(
      `${scope} ${secret}`,
      key = scope.split("/").reduce<string | Buffer>(hmac, `AWS4${secret}`) as Buffer,
    );
  }
  return createHmac("sha256", key).update([algorithm, time, scope, ...lines].join("\n")).digest("hex");
}

export function signRequest(secret: string, signature: Signature, canonical: Canonical, headers: Header[]): string {
  const { method, path, query, payload } = canonical;
  const byName = Map.groupBy(headers, ([name]) => name.toLowerCase());
  const fields = signature.names.map((name) =>
    `${name}:${(byName.get(name) ?? []).map(([, value]) => value.trim().replace(/\s+/g, " ")).join(",")}\n`
  );
  const request = [method, path, query, fields.join(""), signature.names.join(";"), payload].join("\n");
  return sign(secret, signature, ALGORITHM, hash("sha256", latin1Bytes(request)));
}

const escaped = (text: string): string =>
  text.replace(/[^\w.~-]/g, (unit) => `%${unit.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`);
const unescaped = (text: string): string =>
  text.replace(/%([\da-f]{2})/gi, (_, code) => String.fromCharCode(parseInt(code, 16)));

/** S3 signs a path escaped once. Other services drop its empty segments and escape it again. */
export function canonicalPaths(path: string, service: string): string[] {
  if (/^(?:\/[\w.~-]+)*\/?$/.test(path)) return [path];
  const once = path.split("/").map((segment) => escaped(unescaped(segment))).join("/");
  const twice = path.replace(/\/+/g, "/").split("/").map(escaped).join("/");
  return [...new Set(service.startsWith("s3") ? [once, path, twice] : [twice, once, path])];
}

export function canonicalQuery(pairs: string[]): string {
  const before = (a: string, b: string): number => a < b ? -1 : a > b ? 1 : 0;
  return pairs.map((pair) =>
    /^([^=]*)=?(.*)$/s.exec(pair)!.slice(1).map((part) => escaped(unescaped(part.replaceAll("+", " "))))
  )
    .sort((a, b) => before(a[0], b[0]) || before(a[1], b[1])).map((pair) => pair.join("=")).join("&");
}
