/**
 * Finds the tokens that a host issues in return for a secret. A stranger's token in stored content must not pass for
 * one, since its placeholder would then log in, so only a few places of a few responses count.
 */
import { Buffer } from "node:buffer";
import { type Header, headerValue } from "../http/message.ts";
import { isCallerField } from "./names.ts";
import { holdsSealed } from "./seal.ts";

const TOKEN_KEY = /^(?:(?:access|refresh|id|identity|auth|authorization|bearer|upload|session)[-_]?token|jwt)$/i;
/** These also name a cursor or an object's id, so the path or an expiry beside them must say that it is a login. */
const VAGUE_KEY = /^(?:client_)?token$/i;
const EXPIRY_KEY = /^(?:expir|token_?type$|lease_duration$)/i;
const ENVELOPES = ["result", "data", "auth", "authorizationData"];
const ISSUING_PATH = /(?:token|auth|login|session|jwt)[^/]*(?:\/[^/]*)?$/i;
const JSON_TYPE = /^application\/(?:json|vnd\.git-lfs\+json|x-amz-json-1\.[01])\s*(?:;|$)/i;
const STRING = /"(?:[^"\\]|\\.)*"/g;
const TOKEN = /^([A-Za-z]{1,20} )?([!-~]{8,8000})$/;
/** ECR's token is a Basic login, which clients take apart. */
const ECR_LOGIN = "AWS:";

/** Gives a token's placeholder, or the token where it is none that the host issued. */
export type SealToken = (token: string, hosts?: string[]) => string;

export function mayIssue(method: string, path: string, response: Header[]): boolean {
  return (method === "POST" || ISSUING_PATH.test(path.slice(-200))) &&
    JSON_TYPE.test(headerValue(response, "content-type") ?? "");
}

type Members = Record<string, unknown>;

const objectsIn = (value: unknown): Members[] =>
  [value].flat().filter((item) => typeof item === "object" && item !== null) as Members[];

/** Every byte but the tokens stays as it was. */
export function withTokensSealed(json: string, path: string, seal: SealToken): string {
  const [top] = /token|jwt|authorization/i.test(json) ? objectsIn(parsed(json)) : [];
  if (!top) return json;
  const sealed = new Map<unknown, string>();
  function take(value: unknown, hosts: string[]): void {
    const [, scheme = "", token] = typeof value === "string" && !holdsSealed(value) && TOKEN.exec(value) || [];
    if (!token) return;
    const login = /^QVdTO[\w+/]+=*$/.test(token)
      ? Buffer.from(token, "base64").toString("latin1").slice(ECR_LOGIN.length)
      : undefined;
    sealed.set(value, scheme + (login ? btoa(ECR_LOGIN + seal(login, hosts)) : seal(token, hosts)));
  }
  for (const members of [top, ...ENVELOPES.flatMap((key) => objectsIn(top[key]))]) {
    const keys = Object.keys(members);
    const logsIn = ISSUING_PATH.test(path.slice(-200)) || /upload/i.test(path) ||
      keys.some((key) => EXPIRY_KEY.test(key));
    for (const key of keys) {
      if (TOKEN_KEY.test(key) || (logsIn && VAGUE_KEY.test(key))) take(members[key], hostsIn(members));
    }
  }
  // Git LFS gives each transfer a login of its own.
  for (const action of objectsIn(top.objects).flatMap(({ actions }) => objectsIn(Object.values(actions ?? {})))) {
    take(objectsIn(action.header)[0]?.Authorization, hostsIn(action));
  }
  if (sealed.size === 0) return json;
  return json.replace(STRING, (string) => {
    const placeholder = sealed.get(JSON.parse(string));
    return placeholder ? JSON.stringify(placeholder) : string;
  });
}

export function parsed(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

/** The servers that the issuer names beside a token are where it is to be used. */
function hostsIn(members: Members): string[] {
  const urls = Object.entries({ ...members, ...objectsIn(members.endpoints)[0] })
    .filter(([key]) => /url$|uri$|href|endpoint|^api$|^proxy$/i.test(key)).map(([, value]) => String(value));
  return [...new Set(urls.filter((url) => url.startsWith("https://")).flatMap((url) => URL.parse(url)?.hostname ?? []))]
    .slice(0, 4);
}

/** As where GitHub redirects to a private repository's archive. */
export function withQuerySealed(url: string, seal: SealToken): string {
  return url.replace(
    /(?<=[?&])(\w{1,30})=([\w.~-]{8,8000})(?=[&#]|$)/g,
    (pair, name, token) => isCallerField(name) && !holdsSealed(token) ? `${name}=${seal(token)}` : pair,
  );
}
