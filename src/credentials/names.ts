/** The places where credentials go, by their names. */

const SENSITIVE_HEADER =
  /auth(?!or(?:ity)?$)|cookie|token|secret|passw|credential|session|signature|jwt|api_?key|(?:^|[-_])key$/i;
const HARMLESS_HEADER = /idempotency|^sec-websocket-|^access-control-/i;
/** These prove something other than who is calling, or are stored by the origin. */
const NO_LOGIN_HEADER =
  /session|signature|[cx]srf|meta|page|continuation|partition|cache|routing|encryption|count|user$|email$/i;

/** Its value is kept from the judge and the record. */
export function isSensitiveHeader(name: string): boolean {
  return SENSITIVE_HEADER.test(name) && !HARMLESS_HEADER.test(name);
}

/** It says who is calling. */
export function isLoginHeader(name: string): boolean {
  return isSensitiveHeader(name) && !NO_LOGIN_HEADER.test(name);
}

/** How the name of a field ends, in a query, a form or JSON, when its value is kept from the judge and the record. */
export const SENSITIVE_FIELD =
  "passw(?:or)?d|pwd|passphrase|secret|token|(?:api|access|private|secret|auth|subscription)[-_]?key|" +
  "credentials?|authorization|signature|assertion|session[-_]?id|cookie|code_verifier";

/** Ordinary words, which hold a credential only when their value looks like one. */
export const AMBIGUOUS_FIELD = "key|sig|auth|code|jwt";

/** Whole names, so that `GITHUB_TOKEN=…` in an uploaded file is no login. */
const CALLER_FIELD = /^(?:(?:access|auth|api|private|oauth)[-_]?token|(?:api|access|subscription)[-_]?key|token|key)$/i;
const GRANT_FIELD = /^(?:refresh[-_]?token|client[-_]?secret|password|secret|auth)$/i;

/** It says who is calling, as a login header does. */
export function isCallerField(name: string): boolean {
  return CALLER_FIELD.test(name);
}

export function isLoginField(name: string): boolean {
  return CALLER_FIELD.test(name) || GRANT_FIELD.test(name);
}
