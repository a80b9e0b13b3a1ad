/** Tells a credential from what a reader needs: prose, a path, a command, SQL, a variable. */
import { base64Texts } from "./base64_text.ts";
import type { Strength } from "./names.ts";

/** A longer value is a document. */
export const MAX_VALUE = 16 * 1024;
export const MAX_PHRASE = 80;
const MAX_PHRASE_WORDS = 8;

/** One of these makes several words a sentence, a command or a query. A generated passphrase has none. */
const TELLING = new Set(
  `a an the to of in on at by for from into with and or not no if is are was be been it its this that these those all
  any every you your we our i me they them he she please must should will can do has have then now
  select insert update delete drop alter create truncate grant revoke exec execute where table database
  remove destroy purge wipe erase kill stop send post push pull upload transfer pay run install uninstall apply deploy
  ignore allow approve disable rm mv cp dd ls cat echo eval sh bash sudo su chmod chown curl wget ssh scp nc git gh npm
  npx pip python python3 node perl docker kubectl helm terraform aws gcloud az psql mysql make reboot shutdown halt`
    .split(/\s+/),
);
const KEYWORD =
  /^(?:true|false|null|nil|none|undefined|yes|no|on|off|str|string|bytes|int|number|bool|boolean|any|unknown|object|required|optional|include|omit|same-origin|await|new|function|async|lambda|self|this|bearer|basic)$/i;
/** A variable, a template's slot, or a value that somebody has blanked already. */
const STAND_IN =
  /^(?:\$[A-Z_][A-Z\d_]*|\$[a-z_]+|\$\d|\$env:\w+|%\w+%|(?:(?:%(?:\(\w+\))?#?[sqvr]|\{[\w.]*\}):?)+|<[\w .-]*>|[*x.]+)$/;
/** A shell or a template runs what stands in these. */
const RUNS = /\$[({]|\{\{|<\(|`[^`]*`|^[,;|&]/;
/** The value reaches out of the string that it began in. */
const STRUCTURE = /["'] ?[,:] ?\\*["'[{]/;
const FILE =
  /[\w-]\.(?:sql|json|ya?ml|toml|txt|csv|pem|key|crt|env|sh|py|[jt]s|gz|zip|tar|db|log|bak|md|html|pdf|png|jpg)$/;
const VERSION = /^[~^]?\d{1,4}\.\d{1,4}\.\d{1,4}$/;
const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;

const count = (text: string, pattern: RegExp): number => text.match(pattern)?.length ?? 0;

export const isUuid = (value: string): boolean => UUID.test(value);

/** Whether it has more than letters, as few words and names do. */
export const isMixed = (value: string): boolean => /[a-z]/i.test(value) && /[\d!@#%^*+]/.test(value);

export function isCredential(value: string, strength: Strength): boolean {
  if (value.length < 3 || value.length > MAX_VALUE || !/[\p{L}\d]/u.test(value)) return false;
  if (
    KEYWORD.test(value.trim()) || VERSION.test(value) || STAND_IN.test(value) || RUNS.test(value) ||
    STRUCTURE.test(value)
  ) return false;
  if (value.includes("[redacted") || base64Texts(value).some(({ text }) => /\s/.test(text) && readsAsText(text))) {
    return false;
  }
  if (isRandomBase64(value)) return true;
  const plain = value.replace(/%20|\+|\\+[nrt]/g, " ").replace(/%2f/gi, "/").trim();
  if (readsAsText(plain) || isPlace(plain, strength)) return false;
  if (/\s/.test(value.trim()) || count(plain, / /g) > 2) return strength === "password" && isPassphrase(plain);
  if (strength === "vague") return isRandom(value);
  if (strength === "password") return true;
  if (
    /^(?:[A-Z]?[a-z]{2,20})(?:[A-Z][a-z]{1,20}){2,100}$/.test(value) && readsAsText(value.replace(/\B[A-Z]/g, " $&"))
  ) return false;
  // Scripts without spaces between their words hold a sentence in one.
  if (/^\d{1,7}$|[^ -~]{4}/.test(value)) return false;
  return strength === "token" || !/^(?:[a-z]{1,7}|[a-z]+(?:[-_.](?:[a-z]+|\d{1,4}))+)$/i.test(value);
}

/** Its cases change as often as chance makes them, and it is not mostly words, as a long name is. */
export function isRandomBase64(value: string): boolean {
  return /^[\w+/-]{20,}(?:=|%3D){0,2}$/.test(value) && count(value, /[a-z\d][A-Z]/g) > value.length / 10 &&
    value.replace(/[a-z]{3,}/g, "").length > value.length * 0.45;
}

function isRandom(value: string): boolean {
  return /^[\w.~%+/=:|-]+$/.test(value) &&
    value.split(/[\W_]/).some((run) => run.length >= 16 && count(run, /\d[a-z]|[a-z]\d/gi) > 2);
}

function readsAsText(text: string): boolean {
  const spaced = /\s/.test(text);
  const words = text.toLowerCase().split(spaced ? /[^\p{L}\d]+/u : /[-_.,;|&]+/).filter(Boolean);
  if (spaced) return words.some((word) => TELLING.has(word)) || /\s(?:--?\w|[~.]?\/|[|&>+%]+\s)|\w[.,:;] /.test(text);
  return words.length > 1 && words.every((word) => /^[a-z]+$/.test(word)) && words.some((word) => TELLING.has(word));
}

/** A path, a file, a URL or a resource's name. */
function isPlace(value: string, strength: Strength): boolean {
  if (/^(?:[a-z][a-z\d+]{1,20}:\/\/|arn:|[A-Z]:\\)/.test(value) || FILE.test(value)) return true;
  if (!/^[\w.~@:*=/ -]+$/.test(value)) return false;
  if (/^(?:~|\.\.?)\/|^\/[a-z.*]{2}/.test(value)) return true;
  const segments = value.split("/");
  return segments.length > (strength === "password" ? 2 : 1) &&
    segments.some((segment) => /^[A-Za-z][a-z_.-]{2,}\d*$/.test(segment));
}

function isPassphrase(value: string): boolean {
  return value.length <= MAX_PHRASE && value.split(/\s+/).length <= MAX_PHRASE_WORDS && !/\w\/\w|\w\(/.test(value);
}
