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

/**
 * What a setting's name says of its value. A `password` can be any word, and a `token` any that is no plain name. A
 * `lone` word such as "secret" as often names one as holds one. Under a `vague` name only random text is a credential.
 */
export type Strength = "password" | "token" | "lone" | "vague";

/** Every name that `strengthOf` knows holds one of these. */
export const NAME_STEMS = "pass|pw|secret|token|key|cred|auth|sig|sess|cookie|jwt|code|assertion|salt|bearer|pat\\b";

const ending = (words: string): RegExp => new RegExp(`(?:${words})$`);
const PASSWORD = ending("pass ?(?:word|wd|phrase)s?|[a-z] (?:pass|pw)|\\b(?:pwd|passcode)");
const TOKEN = ending(
  "secret|token|credentials?|authorization|cookie|\\b(?:creds|bearer|code verifier|secret key base)|" +
    "(?:api|access|private|secret|auth|subscription|account|master|signing|encryption|license) ?key",
);
const LONE = /^(?:secret|token|credentials?|creds|cookie|authorization|bearer|pass|pw)$/;
const VAGUE =
  /\b(?:pass(?:word)?|secrets?|tokens?|keys?|auth|jwt|assertion|salt|pat|session|credentials?)\b|sess(?:ion)?id$|^code$/;
/** These follow a name and leave its meaning as it is. */
const QUALIFIERS =
  /(?: (?:\d+|confirm(?:ation)?|repeat|again|new|old|current|value|string|plain|hash|b64|base64|prod|production|staging|dev|test|live)){1,3}$/;
/** It says something about a credential, or is a token or a key that proves nothing. */
const HARMLESS = ending(
  "\\b(?:file|path|dir|url|uri|endpoint|name|type|arn|ref|version|(?:key|token|secret) id)|" +
    "\\b(?:page|next|input|output|continuation|pagination|sync|client request|idempotency|public|publishable|primary|partition|sort|cache|object) (?:token|key)",
);

/** In any of the usual spellings: `DB_PASSWORD`, `dbPassword`, `--db-password`, `db.password`. */
export function strengthOf(name: string): Strength | undefined {
  const words = name.replace(/[a-z](?=[A-Z\d])|[A-Z](?=\d)/g, "$& ").replace(/\bb(?:ase)? 64/i, "base64").replace(
    /[\W_]+/g,
    " ",
  ).trim().toLowerCase()
    .replace(QUALIFIERS, "");
  if (HARMLESS.test(words) || name === "PWD") return undefined;
  if (LONE.test(words)) return "lone";
  return PASSWORD.test(words) ? "password" : TOKEN.test(words) ? "token" : VAGUE.test(words) ? "vague" : undefined;
}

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
