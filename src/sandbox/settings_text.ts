/** Finds the credentials in a variable, and in a file of settings such as `.env`. In doubt, a value is one. */
import { isAbsolute } from "node:path";
import { strengthOf } from "../credentials/names.ts";
import { settingSpans } from "../credentials/settings.ts";
import { shapeSpans } from "../credentials/shapes.ts";
import { isCredential, isMixed } from "../credentials/values.ts";
import { NO_VAULT } from "../credentials/vault.ts";
import { lstatOf } from "./paths.ts";

/** A credential in a text. It has `issuers` if its format, or the policy, tells where it logs in. */
export interface CredentialSetting {
  name: string;
  value: string;
  start: number;
  issuers: string[];
}

/** The hosts that the policy gives a variable's name. */
export type Keys = Map<string, string[]>;

const MIN_HINTED_LENGTH = 8;
const SWAPPABLE = /^(?!\$)[ -~]{8,}$/;
const DUMMY =
  /change|replace|your|example|sample|dummy|fake|placeholder|todo|test|dev|local|secret|password|xxx|\*\*|1234|abc123/i;
/** A switch, a count, another variable or a command. */
const HARMLESS_VALUE = /^(?:|true|false|yes|no|on|off|null|none|\d{1,3}|\$\{?\w+\}?|\$\([^()]*\))$/i;
/** A reader of a request may see these, which hold an address or words. A command may not. */
const READABLE_CREDENTIAL = /WEBHOOK(?:_URL)?$|MNEMONIC|SEED_PHRASE|AUTH_?IDENT/i;
/** Long, and in both cases, as no commit's id is. */
const GENERATED = /^(?=.*[a-z])(?=.*[A-Z])[\w+=-][\w+/=-]{31,999}$/;
/**
 * `NAME=value`, also in a comment, where an old key is often kept. A quoted value may span lines, and each of those is
 * tried too, since the quote may never have been closed.
 */
const SETTING =
  /^(?=(?:\xef\xbb\xbf)?[ \t#;]*(?:export[ \t]+|\/\/\S{1,200}:)?([\w.-]+)[ \t]*(?:=|:(?= ))[ \t]*(?:"((?:[^"\\]|\\[^])*)"|'([^']*)'|`([^`]*)`|(.*)))/dgm;

const JSON_MEMBER = /"([\w.-]{1,100})"\s{0,9}:\s{0,9}"((?:[^"\\\n]|\\.)*)"/dg;
/** People paste one in without escaping its `/`, `?` or `#`. A port with a path after it is none. */
const RAW_URL_PASSWORD = /(?<=:\/\/[^\s/:@[]{0,100}:)(?!\d+[/?#]|\$)[^\s@"']{1,200}(?=@\w)/g;
const NETRC_PASSWORD = /(?<=(?:^|\b(?:login|machine) \S{1,200}\s)\s{0,40}password[ \t]{1,9})(?:"[^"\n]*"|[^\s=:]\S*)/gm;

/** The credentials in one variable's value, in order. */
export function credentialsInValue(name: string, value: string, keys: Keys): CredentialSetting[] {
  if (keys.has(name) && SWAPPABLE.test(value)) return [{ name, value, start: 0, issuers: keys.get(name)! }];
  const known = byFormat(value).map((found) => ({ ...found, name }));
  if (known[0]?.value === value) return known;
  if (isWholly(name, value)) return [{ name, value, start: 0, issuers: [] }];
  return inOrder([...known, ...byPlace(value).map((found) => ({ ...found, name }))]);
}

/** In a `template`, such as `.env.example`, names stand beside made-up values, so only formats count. */
export function credentialsInFile(text: string, keys: Keys, template: boolean): CredentialSetting[] {
  if (template) return byFormat(text);
  const inValues = [...text.matchAll(SETTING), ...text.matchAll(JSON_MEMBER)].flatMap((match) => {
    const group = [2, 3, 4, 5].find((group) => match[group] !== undefined)!;
    const value = group === 5 ? match[5].split(/\s#/)[0].trimEnd() : match[group];
    return credentialsInValue(match[1], value, keys)
      .map((found) => ({ ...found, start: found.start + match.indices![group]![0] }));
  });
  return inOrder([...inValues, ...matching(text, NETRC_PASSWORD), ...byFormat(text), ...byPlace(text)]);
}

/** Whether a credential's value is more than a stand-in such as `changeme`, `postgres` or `dev-secret-1`. */
export function looksReal(value: string): boolean {
  if (byFormat(value).length > 0 || isCredential(value, "vague")) return true;
  return (isMixed(value) || /^\d{6,}$/.test(value)) && !DUMMY.test(value);
}

export function replaced(
  text: string,
  credentials: CredentialSetting[],
  by: (credential: CredentialSetting) => string,
): string {
  let [shown, at] = ["", 0];
  for (const credential of credentials) {
    shown += text.slice(at, credential.start) + by(credential);
    at = credential.start + credential.value.length;
  }
  return shown + text.slice(at);
}

function isWholly(name: string, value: string): boolean {
  if (HARMLESS_VALUE.test(value) || isAbsolute(value) && !value.includes("\0") && lstatOf(value)) return false;
  const strength = strengthOf(name.replace(/\d+$/, ""));
  if (READABLE_CREDENTIAL.test(name) || strength && strength !== "vague") return true;
  if (strength) return isHinted(name, value);
  return GENERATED.test(value) && !/PUBLIC|PUBLISHABLE|_ID$/i.test(name) && isCredential(value, "vague");
}

/** For a name such as `PASSWORD_DB` or `AUTH_PROVIDER`, which only hints at a credential. */
function isHinted(name: string, value: string): boolean {
  if (/SESS/i.test(name)) return isCredential(value, "vague");
  if (/(?:KEYS?|PAT|AUTH|SALT)$/i.test(name)) return isCredential(value, "token");
  return value.length >= MIN_HINTED_LENGTH && isCredential(value, "lone") &&
    (isMixed(value) || /PASS|SECRET/i.test(name));
}

const byFormat = (text: string): CredentialSetting[] =>
  NO_VAULT.scanner.find(text).map(({ start, end, issuers, encoding }) => (
    { name: "", value: text.slice(start, end), start, issuers: encoding === "plain" ? issuers : [] }
  ));

/** What the log would hide too, such as the password in a URL or the value after `--token`. */
const byPlace = (text: string): CredentialSetting[] =>
  [...settingSpans(text), ...shapeSpans(text)]
    .map(({ start, end }): CredentialSetting => ({ name: "", value: text.slice(start, end), start, issuers: [] }))
    .concat(matching(text, RAW_URL_PASSWORD));

const matching = (text: string, pattern: RegExp): CredentialSetting[] =>
  [...text.matchAll(pattern)].map(({ 0: value, index }) => ({ name: "", value, start: index, issuers: [] }));

/** Of two that overlap, the one that starts later, or is listed later, keeps only what is left of it. */
function inOrder(credentials: CredentialSetting[]): CredentialSetting[] {
  let end = 0;
  return credentials.toSorted((a, b) => a.start - b.start).flatMap((found) => {
    const start = Math.max(found.start, end);
    const value = found.value.slice(start - found.start);
    if (!value) return [];
    end = start + value.length;
    return start === found.start ? found : { ...found, value, start, issuers: [] };
  });
}
