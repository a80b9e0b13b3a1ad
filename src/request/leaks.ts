/** The recognisable credentials that a request carries, and whether each stands where a login goes. */
import type { Buffer } from "node:buffer";
import { masked } from "../credentials/mask.ts";
import { isLoginField, isLoginHeader } from "../credentials/names.ts";
import type { Finding, Scanner } from "../credentials/scanner.ts";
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
}

export function headLeaks(url: Url, headers: Header[], scanner: Scanner): Leak[] {
  let all = `${url.spelledHost}\n${url.path}${url.query}`;
  for (const [name, value] of headers) all += `\n${name}: ${value}`;
  if (scanner.find(all).length === 0) return [];
  const fields = [...new URLSearchParams(url.query)];
  return [
    ...scanner.find(url.spelledHost).map(({ kind }): Leak => ({ kind, in: "host" })),
    ...scanner.find(url.path).map(({ kind }): Leak => ({ kind, in: "URL" })),
    ...besideLogins(scanner.find(url.query), fields, "URL", scanner),
    ...headers.flatMap(([name, value]) =>
      scanner.find(`${name}: ${value}`).map((finding) =>
        leakOf(finding, "headers", isLoginHeader(name) && finding.start > name.length)
      )
    ),
  ];
}

/** Throws `UnreadableBody`, since what cannot be decoded cannot be searched. */
export function bodyLeaks(body: BodyView, scanner: Scanner): Leak[] {
  if (body.content.length === 0) return [];
  const { content, headers } = body;
  const asSent = scanner.find(content);
  const recoded = headerValue(headers, "content-encoding") !== undefined || content.includes("\0");
  const decoded = recoded ? scanner.find(body.text) : [];
  const findings = decoded.length >= asSent.length ? decoded : asSent;
  return findings.length === 0 ? [] : besideLogins(findings, loginFields(body), "body", scanner);
}

/** A login field holds one credential and nothing else, and there are as many logins as such fields. */
function besideLogins(findings: Finding[], fields: Field[], place: Leak["in"], scanner: Scanner): Leak[] {
  const logins = fields.filter(([name]) => isLoginField(name)).flatMap(([, value = ""]) =>
    scanner.find(value).filter(({ start, end }) => end - start === value.length).map(({ kind }) => kind)
  );
  return findings.map((finding) => {
    const at = logins.indexOf(finding.kind);
    if (at >= 0) logins.splice(at, 1);
    return leakOf(finding, place, at >= 0);
  });
}

function leakOf({ kind, issuers }: Finding, place: Leak["in"], login: boolean): Leak {
  return login ? { kind, in: place, issuers } : { kind, in: place };
}

/** One of each, since a record needs no more. */
export function distinct(leaks: Leak[]): Leak[] {
  return [...new Map(leaks.map((leak) => [`${leak.kind} ${leak.in} ${leak.within} ${leak.issuers}`, leak])).values()];
}

/** The login fields at the top of a small form or JSON object. A credential deeper down, as in a prompt, is no login. */
export function loginFields(body: BodyView): Field[] {
  const small = body.content.length <= OPENING_BYTES && declaresFields(body.headers);
  return small ? fieldsOf(body.bytes, body.headers, isLoginField) : [];
}

/** The text with its credentials blanked, but for those that `keeps` lets stay. */
export function maskedBytes(
  bytes: Buffer,
  scanner: Scanner,
  keeps: (finding: Finding, text: string) => boolean,
): Buffer {
  const findings = scanner.find(bytes).filter((finding) =>
    !keeps(finding, bytes.toString("latin1", finding.start, finding.end))
  );
  return findings.length === 0 ? bytes : masked(bytes, findings);
}
