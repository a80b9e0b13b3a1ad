/** Puts real values in where credentials go, and nowhere that an origin might store or publish. */
import { Buffer } from "node:buffer";
import { isWhole } from "../http/body_stream.ts";
import { type Header, headerValue, type HttpRequest } from "../http/message.ts";
import { withLength } from "../http/small_body.ts";
import { fieldsAt, pathsAt } from "./defaults.ts";
import { holdsFields, inBody, inJson, MAX_FIELDS_BYTES } from "./fields.ts";
import { basicLogin } from "./foreign.ts";
import { isCallerField, isLoginHeader } from "./names.ts";
import { firstSealed, holdsSealed } from "./seal.ts";
import type { Credential } from "./sources/source.ts";
import type { Secret } from "./vault.ts";

const MAX_GRANT_BYTES = 16 * 1024;

/** What was put into a request, for the work on its response. */
export interface Attached {
  secret: Secret;
  /** Absent for a token that a host issued. */
  credential?: Credential;
  /** The AWS service that it signed for. */
  service?: string;
}

/** Where a request goes, and what to put into it. */
export interface Filling {
  host: string;
  path: string;
  /** Those that list the host. */
  secrets: Secret[];
  valueOf(secret: Secret): string;
  /** The text with the tokens that this host may get in place of their placeholders. */
  unsealed(text: string): string;
}

export function swapped(request: HttpRequest, filling: Filling): HttpRequest {
  const { path } = filling;
  const target = swappedPath(path, filling) + swappedQuery(request.target.slice(path.length), filling);
  const headers = request.headers.map((header) => swappedHeader(header, filling));
  const body = swappedBody(request, filling);
  if (!body) return { ...request, target, headers };
  return { ...request, target, headers: withLength(headers, body.length), body };
}

/** Discord's gateway puts every message's fields under `d`. */
export function swappedMessage(text: string, filling: Filling): string {
  return filling.secrets.reduce((text, secret) => {
    const fields = fieldsAt(secret, filling);
    const isListed = (name: string): boolean => fields.includes(name) || fields.includes(name.replace(/^d\./, ""));
    return inJson(text, secret.placeholder, (name) => isListed(name) ? filling.valueOf(secret) : undefined);
  }, text);
}

/** A cookie can be a stranger's login, so a host that takes only our secrets gets no other. */
export function withOurCookies(headers: Header[], secrets: Secret[]): Header[] {
  if (headerValue(headers, "cookie") === undefined || !secrets.some(({ exclusive }) => exclusive)) return headers;
  const isOurs = (cookie: string): boolean =>
    holdsSealed(cookie) || secrets.some(({ placeholder }) => cookie.includes(placeholder));
  return headers.flatMap(([name, value]): Header[] => {
    const kept = /^cookie$/i.test(name) ? value.split(/; */).filter(isOurs).join("; ") : undefined;
    return kept === "" ? [] : [[name, kept ?? value]];
  });
}

export function takesFields(headers: Header[]): boolean {
  return holdsFields(headerValue(headers, "content-type") ?? "") &&
    headerValue(headers, "content-encoding") === undefined;
}

function filled(text: string, filling: Filling): string {
  return filling.secrets.reduce(
    (text, secret) => text.replaceAll(secret.placeholder, () => filling.valueOf(secret)),
    filling.unsealed(text),
  );
}

function swappedHeader(header: Header, filling: Filling): Header {
  const [name, value] = header;
  if (!isLoginHeader(name)) return header;
  const basic = basicLogin(value);
  if (!basic) return [name, filled(value, filling)];
  const login = filled(basic.login, filling);
  return login === basic.login ? header : [name, basic.scheme + btoa(login)];
}

function swappedQuery(query: string, filling: Filling): string {
  return query.replace(/(?<=[?&])([^=&?]+)=([^&]+)/g, (pair, spelled: string) => {
    const [[name, plain]] = new URLSearchParams(pair);
    const listing = filling.secrets.filter((secret) =>
      plain === secret.placeholder && fieldsAt(secret, filling).includes(name)
    );
    const value = isCallerField(name)
      ? filled(plain, filling)
      : listing.length > 0
      ? filling.valueOf(listing[0])
      : plain;
    return value === plain ? pair : `${spelled}=${encodeURIComponent(value)}`;
  });
}

/** The placeholder must fill its place, up to the end of a segment. */
function swappedPath(path: string, filling: Filling): string {
  for (const secret of filling.secrets) {
    for (const [before, after] of pathsAt(secret, filling.host).map((template) => template.split("{}"))) {
      const start = [secret.placeholder, encodeURIComponent(secret.placeholder)].map((spelled) =>
        before + spelled + after
      )
        .find((start) => path.startsWith(start) && (after.endsWith("/") || /^(?:\/|$)/.test(path.slice(start.length))));
      if (start) {
        return before + encodeURIComponent(filling.valueOf(secret)).replaceAll("%3A", ":") + after +
          path.slice(start.length);
      }
    }
  }
  return path;
}

/** Nothing, if no field changes. A refresh token that a host issued goes back to it in a field of that name. */
function swappedBody({ body, headers }: HttpRequest, filling: Filling): Buffer | undefined {
  if (!isWhole(body) || body.length === 0 || body.length > MAX_FIELDS_BYTES || !takesFields(headers)) return undefined;
  const listing = filling.secrets.filter((secret) => fieldsAt(secret, filling).length > 0);
  if (listing.length === 0 && body.length > MAX_GRANT_BYTES) return undefined;
  const [sent, type] = [body.toString("latin1"), headerValue(headers, "content-type")!];
  const sealed = holdsSealed(sent) && firstSealed(sent);
  let text = sealed
    ? inBody(sent, type, sealed, (name) => /^refresh_?token$/i.test(name) ? filling.unsealed(sealed) : undefined)
    : sent;
  for (const secret of listing) {
    const fields = fieldsAt(secret, filling);
    text = inBody(
      text,
      type,
      secret.placeholder,
      (name) => fields.includes(name) ? filling.valueOf(secret) : undefined,
    );
  }
  return text === sent ? undefined : Buffer.from(text, "latin1");
}
