/** The recognisable credentials that a request carries, and whether each stands where a login goes. */
import { FORMATS } from "../credentials/formats.ts";
import { isLoginField, isLoginHeader } from "../credentials/names.ts";
import type { Finding, Scanner } from "../credentials/scanner.ts";
import { hasNul } from "../http/slices.ts";
import { type Header, headerValue } from "../http/message.ts";
import { type BodyView, OPENING_BYTES } from "./body.ts";
import { declaresFields, type Field, fieldsOf } from "./fields.ts";
import type { Url } from "./url.ts";

/** What a record keeps of a finding. It holds nothing of the credential. */
export interface Leak {
  kind: string;
  in: "host" | "URL" | "headers" | "body" | "messages";
  /** The file of a push or an archive that holds it, where it cannot be masked. */
  within?: string;
  /** Set for a login: the hosts that issue such a credential. */
  issuers?: string[];
  /** Set for the real value of a secret: its hosts. */
  hosts?: string[];
  /** It was blanked, and the rest was sent. */
  masked?: true;
}

const LOG_IN_BY_PATH = new Set(FORMATS.filter(({ inPath }) => inPath).map(({ kind }) => kind));

export function headLeaks(url: Url, headers: Header[], scanner: Scanner): Leak[] {
  let all = `${url.spelledHost}\n${url.path}${url.query}`;
  for (const [name, value] of headers) all += `\n${name}: ${value}`;
  if (scanner.find(all).length === 0) return [];
  const fields = [...new URLSearchParams(url.query)];
  return distinct([
    ...scanner.find(url.spelledHost).map((finding) => leakOf(finding, "host")),
    ...scanner.find(url.path).map((finding) => leakOf(finding, "URL", logsInByPath(finding))),
    ...besideLogins(scanner.find(url.query), fields, "URL", scanner),
    ...headers.flatMap(([name, value]) =>
      scanner.find(`${name}: ${value}`).map((finding) =>
        leakOf(finding, "headers", isLoginHeader(name) && finding.start > name.length)
      )
    ),
  ]);
}

export const logsInByPath = ({ kind }: Finding): boolean => LOG_IN_BY_PATH.has(kind);

/** Throws `UnreadableBody`, since what cannot be decoded cannot be searched. */
export function bodyLeaks(body: BodyView, scanner: Scanner): Leak[] {
  const { content, headers } = body;
  if (content.length === 0) return [];
  const asSent = scanner.find(content);
  const recoded = headerValue(headers, "content-encoding") !== undefined ||
    (typeof content !== "string" && hasNul(content));
  const decoded = recoded ? scanner.find(body.text) : [];
  const [more, fewer] = decoded.length >= asSent.length ? [decoded, asSent] : [asSent, decoded];
  const kinds = new Set(more.map(({ kind }) => kind));
  const findings = more.concat(fewer.filter(({ kind }) => !kinds.has(kind)));
  return findings.length === 0 ? [] : besideLogins(findings, loginFields(body), "body", scanner);
}

/** A login field holds one credential and nothing else, and there are as many logins as such fields. */
function besideLogins(findings: Finding[], fields: Field[], place: Leak["in"], scanner: Scanner): Leak[] {
  const logins = fields.filter(([name]) => isLoginField(name)).flatMap(([, value = ""]) =>
    scanner.find(value).filter(({ start, end }) => start === 0 && /^=*$/.test(value.slice(end))).map(({ kind }) => kind)
  );
  return findings.map((finding) => {
    const at = logins.indexOf(finding.kind);
    if (at >= 0) logins.splice(at, 1);
    return leakOf(finding, place, at >= 0);
  });
}

export function leakOf({ kind, issuers, secret }: Finding, place: Leak["in"], login: boolean = false): Leak {
  const leak: Leak = { kind, in: place };
  if (login) leak.issuers = issuers;
  if (secret) leak.hosts = issuers;
  return leak;
}

/** One of each, the last, since a record needs no more. */
export function distinct(leaks: Leak[]): Leak[] {
  return [
    ...new Map(leaks.map((leak) => [`${leak.kind} ${leak.in} ${leak.within} ${leak.issuers} ${leak.hosts}`, leak]))
      .values(),
  ];
}

/** The login fields at the top of a small form or JSON object. A credential deeper down, as in a prompt, is no login. */
export function loginFields(body: BodyView): Field[] {
  const small = body.content.length <= OPENING_BYTES && declaresFields(body.headers) &&
    body.bytes.length <= OPENING_BYTES;
  return small ? fieldsOf(body.bytes, body.headers, isLoginField) : [];
}
