/** Finds the credentials in a variable, and in a file of settings such as `.env` or git's config. */
import { isAbsolute } from "node:path";
import { redacted } from "../credentials/redact.ts";
import { NO_VAULT } from "../credentials/vault.ts";
import { lstatOf } from "./paths.ts";

/** A credential in a text. It has `issuers` if its format tells where it logs in. */
export interface Credential {
  name: string;
  value: string;
  start: number;
  issuers: string[];
}

/** The hosts that the policy gives a variable's name. */
export type Keys = Map<string, string[]>;

const SWAPPABLE = /^(?!\$)[ -~]{8,}$/;
const CREDENTIAL_NAME =
  /(?:TOKEN|SECRET|PASSW(?:OR)?D|PASSPHRASE|CREDENTIAL|(?:API|ACCESS|PRIVATE|AUTH)KEY)S?(?![A-Z])|(?:^|[^A-Z])(?:KEYS?|PASS|PAT|PW|AUTH|AUTHORIZATION|COOKIE|JWT|DSN|SALT|WEBHOOK|BEARER|MNEMONIC)(?![A-Z])|._PWD$|_SESSION(?:_|$)(?<=^(?:OP|BW)_.*)/i;
/** These only say something about a credential. */
const HARMLESS_NAME =
  /_(?:FILE|PATH|DIR|SOCK|HOST|DOMAIN|PORT|TYPE|NAME|USER|USERNAME|MODE|METHOD|PROVIDER|REGION|TTL|TIMEOUT|LIMIT|LENGTH|TOKENS|CLIENT_ID)$|^GIT_CONFIG_KEY_|PUBLIC_KEY|PUBLISHABLE/i;
const HARMLESS_VALUE = /^(?:|true|false|yes|no|on|off|null|none|\d{1,3}|\$\{?\w+\}?)$/i;
const PLAIN_URL = /^https?:\/\/[\w.:/-]+$/;
/** Long, and with cases and digits mixed as no word, path or commit id has them. */
const RANDOM = /^(?=(?:.*?[a-z][A-Z]){3})(?=(?:.*?\d){2})[\w+=-][\w+/=-]{31,999}$/;
const URL_PASSWORD = /(?<=:\/\/[^\s/:@]{0,200}:)[^\s/]{1,500}(?=@)/g;
const LOGIN = new RegExp(`${URL_PASSWORD.source}|(?<=authorization: (?:basic|bearer) )[\\w+/=.-]+`, "gi");
/** `NAME=value`, also in a comment, where an old key is often kept, and after npm's `//host/:`. */
const ASSIGNED = /^(?:\xef\xbb\xbf)?[ \t#;]*(?:export[ \t]+|\/\/\S{1,200}:)?([\w.-]+)[ \t]*(?:=|:(?= ))[ \t]*/;
/** A member of JSON, and a word of `.netrc`. */
const OTHER_NAME = /"([\w.-]{1,100})"\s{0,9}:\s{0,9}(?=")|(?<!\S)(password)[ \t]+(?![=:\s])/;
/** A quoted value may span lines. */
const VALUE = /"((?:[^"\\]|\\[^])*)"|'([^']*)'|`([^`]*)`|(.*)/;
const SETTING = new RegExp(`(?:${ASSIGNED.source}|${OTHER_NAME.source})(?:${VALUE.source})`, "dgm");

/** The credentials in one variable's value, in order. `byName` is off where names stand beside made-up values. */
export function credentialsInValue(name: string, value: string, keys: Keys, byName: boolean = true): Credential[] {
  if (byName && keys.has(name) && SWAPPABLE.test(value)) return [{ name, value, start: 0, issuers: keys.get(name)! }];
  const known = credentialsByFormat(name, value);
  const whole = [{ name, value, start: 0, issuers: [] }];
  if (known[0]?.value === value) return known;
  if (!byName || HARMLESS_VALUE.test(value) || isAbsolute(value) && value.length < 255 && lstatOf(value)) return known;
  if (!HARMLESS_NAME.test(name)) {
    const address = PLAIN_URL.test(value) && !/WEBHOOK|DSN/i.test(name);
    if (CREDENTIAL_NAME.test(name) && !address || RANDOM.test(value)) return whole;
  }
  const passwords = [...value.matchAll(URL_PASSWORD)].filter(([password]) => !password.startsWith("$"))
    .map(({ 0: value, index }) => ({ name, value, start: index, issuers: [] }));
  const parts = inOrder([...known, ...passwords]);
  // What the log would hide, such as a token in a query, is no more for the command to read.
  const rest = replaced(value, parts, () => "").replace(/:\/\/[^\s/]*@/g, "://");
  return redacted(rest, NO_VAULT.scanner) === rest ? parts : whole;
}

export function credentialsInFile(text: string, keys: Keys, byName: boolean): Credential[] {
  const inValues = [...text.matchAll(SETTING)].flatMap((match) => {
    const group = [4, 5, 6, 7].find((group) => match[group] !== undefined)!;
    const value = group === 7 ? match[7].split(/\s#/)[0].trimEnd() : match[group];
    return credentialsInValue(match[1] ?? match[2] ?? match[3], value, keys, byName)
      .map((found) => ({ ...found, start: found.start + match.indices![group]![0] }));
  });
  const logins = [...text.matchAll(LOGIN)].map(({ 0: value, index }) => ({
    name: "",
    value,
    start: index,
    issuers: [],
  }));
  return inOrder([...inValues, ...credentialsByFormat("", text), ...byName ? logins : []]);
}

export function replaced(text: string, credentials: Credential[], by: (credential: Credential) => string): string {
  let [shown, at] = ["", 0];
  for (const credential of credentials) {
    shown += text.slice(at, credential.start) + by(credential);
    at = credential.start + credential.value.length;
  }
  return shown + text.slice(at);
}

function credentialsByFormat(name: string, text: string): Credential[] {
  return NO_VAULT.scanner.find(text).map(({ start, end, issuers, encoding }) => (
    { name, value: text.slice(start, end), start, issuers: encoding === "plain" ? issuers : [] }
  ));
}

/** Of two that overlap, the one that starts first is kept. */
function inOrder(credentials: Credential[]): Credential[] {
  let end = 0;
  return credentials.toSorted((a, b) => a.start - b.start).filter(({ start, value }) => {
    if (start < end) return false;
    end = start + value.length;
    return true;
  });
}
