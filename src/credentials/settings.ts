/**
 * Finds the values that a name marks as credentials: in env files, INI, TOML, YAML, XML, JSON, forms, shell commands and
 * HTTP headers, also when those are inside JSON strings. Every repetition here is bounded or ends at the next name.
 */
import { MAX_SPANS, type Span } from "./marks.ts";
import { NAME_STEMS, type Strength, strengthOf } from "./names.ts";
import { isCredential, isMixed, isRandomBase64, isUuid, MAX_PHRASE, MAX_VALUE } from "./values.ts";

const MAX_NAME = 64;
/** With the backslashes of up to three strings around it. */
const QUOTE = String.raw`\\{0,7}["']`;
const SPACE = String.raw`(?:[ \t]|\\{1,4}t){0,40}`;
const LINE_END = String.raw`(?:\r|\\{1,4}r)?(?:\n|\\{1,4}n)`;

/** What can stand between a name and its value. */
const LINKS = {
  // Kubernetes, ECS, HAR and .NET give the name and the value a key each.
  pair: `(?:${QUOTE})?,?(?:${LINE_END})?${SPACE}(?:${QUOTE})?[vV]alue(?:${QUOTE})? ?[:=] ?`,
  part: `${QUOTE}${LINE_END}(?:Content-[\\w/;=: -]{1,80}${LINE_END}){0,3}${LINE_END}`,
  declaration: `: ?[\\w.|[\\] ]{1,30}?= ?(?=${QUOTE})`,
  assignment:
    `(?:${QUOTE})?\\]?${SPACE}(?:[=!]==?(?= ?${QUOTE})|:=|\\?=|=>|=(?!=)|:(?![:/]))${SPACE}(?:[|>]-?${LINE_END}${SPACE})?`,
  element: `(?: [\\w:]{1,20}=[^<>]{1,200})?>(?:${LINE_END}${SPACE})?(?:<!\\[CDATA\\[)?`,
  list: `${QUOTE}, ?(?=${QUOTE})`,
  argument: " {1,4}(?![ -])",
};
type Link = keyof typeof LINKS;

const NAME_END = new RegExp(`(?:${NAME_STEMS})[\\w.-]{0,${MAX_NAME}}`, "gi");
const LINK = new RegExp(Object.values(LINKS).map((link) => `(${link})`).join("|"), "y");
const LINK_NAMES = Object.keys(LINKS) as Link[];
const NAME_CHARACTER = /[\w.-]/;

const OPENING_QUOTE = new RegExp(`(${QUOTE})(?:\\1\\1)?`, "y");
const SCHEME = /(?:Bearer|Basic|Token|Bot|ApiKey|Key|SSWS|Negotiate|NTLM) +(?=[\w+/$])/iy;
const PIECE = String.raw`(?:[^\s"'\x60\\,;&|<>()[\]{}=:]|\\/){0,${MAX_VALUE + 1}}`;
/** It ends where a shell, a form or a list would end it. */
const WORD = new RegExp(`${PIECE}(?:[=:]${PIECE}){0,3}`, "y");
const REST_OF_LINE = new RegExp(String.raw`(?:(?! #| &|&[\w[\]]+=)[^\r\n"\\]){0,${MAX_PHRASE + 1}}`, "y");
const ELEMENT_TEXT = /[^<>\r\n]{0,2000}?(?=(?:\s|\\{1,4}[nrt]){0,40}<\/|\]\]>)/y;
const LIST = new RegExp(`\\[(?:${LINE_END})?${SPACE}|${LINE_END}${SPACE}- `, "y");
const NEXT_ITEM = new RegExp(`(?:${QUOTE})?(?:,(?:${LINE_END})?${SPACE}|${LINE_END}${SPACE}- )`, "y");
const MAX_ITEMS = 256;
/** A call or an index in source code, as far as the line goes before a quote. */
const CALL = /^[\w.$=]+[([](?:$|.*(?:\s|[)\]](?:[;,:]?$|[.)])))/;
const COOKIE = /([\w.%-]{1,100}=)([^\s;"'\\]*)(?:; ?)?/y;
const COOKIE_ATTRIBUTE = /^(?:path|domain|expires|max-age|samesite)=/i;

const matchAt = (sticky: RegExp, text: string, at: number): string => {
  sticky.lastIndex = at;
  return sticky.test(text) ? text.slice(at, sticky.lastIndex) : "";
};

interface Setting {
  name: string;
  strength: Strength;
  link: Link;
  /** The link as it is spelled. */
  between: string;
  /** The character before the name. */
  lead: string;
}

export function settingSpans(text: string): Span[] {
  const spans: Span[] = [];
  for (let at = 0; spans.length < MAX_SPANS && (NAME_END.lastIndex = at, NAME_END.test(text));) {
    const nameEnd = LINK.lastIndex = at = NAME_END.lastIndex;
    const linked = LINK.exec(text);
    const setting = linked && settingOf(text, nameEnd, linked);
    if (!setting) continue;
    const start = nameEnd + setting.between.length;
    for (const span of valuesAt(text, start, setting)) {
      spans.push(span);
      at = span.end;
    }
  }
  return spans;
}

function settingOf(text: string, end: number, linked: RegExpExecArray): Setting | undefined {
  let start = end;
  while (start > 0 && end - start < MAX_NAME && NAME_CHARACTER.test(text[start - 1])) start--;
  // The letter of an escaped line end is no part of the name.
  if (text[start - 1] === "\\") start++;
  const [name, between, lead = ""] = [text.slice(start, end), linked[0], text[start - 1]];
  const link = LINK_NAMES[linked.indexOf(between, 1) - 1];
  if (
    link === "element"
      ? !/<(?:\w+:)?$/.test(text.slice(Math.max(0, start - 16), start))
      : link === "argument" && !/^--|_/.test(name)
  ) return undefined;
  // HTML's element, and a test's result.
  if ((name === "code" && link === "element") || (name === "PASS" && between[0] === ":")) return undefined;
  // A signature opens doors in a URL. Elsewhere it is a mail's, a function's or a model's.
  let strength = between === "=" && /(?:^sig|signature)$/i.test(name) ? "vague" : strengthOf(name);
  if (strength && link === "list" && !/^--|^[A-Z]+_/.test(name)) strength = "vague";
  return strength && { name, strength, link, between, lead };
}

function valuesAt(text: string, start: number, setting: Setting): Span[] {
  const { name, strength, link } = setting;
  const list = link === "assignment" && matchAt(LIST, text, start);
  if (list) return itemsAt(text, start + list.length, strength);
  // A shell would run what stands in backticks, and a command is never one random word.
  if (text[start] === "`") return spanIf(start + 1, matchAt(WORD, text, start + 1), "vague");
  OPENING_QUOTE.lastIndex = start;
  const [opening = "", quote] = link === "element" || link === "part" ? [] : OPENING_QUOTE.exec(text) ?? [];
  start += opening.length;
  const cookies = /cookie$/i.test(name) ? cookieSpans(text, start) : [];
  if (cookies.length > 0) return cookies;
  const scheme = /auth|token|key/i.test(name) ? matchAt(SCHEME, text, start) : "";
  start += scheme.length;
  if (quote) {
    const value = quotedAt(text, start, quote);
    const whole = spanIf(start, value, scheme ? "token" : strength);
    return whole.length > 0 || strength === "vague" || value.length > MAX_PHRASE ? whole : randomWords(value, start);
  }
  if (scheme) return spanIf(start, matchAt(WORD, text, start), "token");
  if (link === "element") return spanIf(start, matchAt(ELEMENT_TEXT, text, start), strength);
  return bareValueAt(text, start, setting);
}

function spanIf(start: number, value: string, strength: Strength): Span[] {
  return isCredential(value, strength) ? [{ start, end: start + value.length }] : [];
}

/** Of a text that is shown, though its name says that it is a credential. */
export function randomWords(text: string, start: number): Span[] {
  return [...text.matchAll(/[\w.~%+/-]{16,}=*/g)].flatMap(({ 0: word, index }) => spanIf(start + index, word, "vague"));
}

/** A list as often holds names, so a plain word in one is shown. */
function itemsAt(text: string, at: number, strength: Strength): Span[] {
  const spans: Span[] = [];
  for (let count = 0; count < MAX_ITEMS; count++) {
    const quote = matchAt(OPENING_QUOTE, text, at);
    const item = quote ? quotedAt(text, at += quote.length, quote) : matchAt(WORD, text, at);
    if (isMixed(item) || isRandomBase64(item)) spans.push(...spanIf(at, item, strength));
    const between = matchAt(NEXT_ITEM, text, at += item.length);
    if (!between || /[=:]/.test(item)) break;
    at += between.length;
  }
  return spans;
}

/** Up to the quote that is escaped as deeply as the opening one, or the end of the line or of the string around it. */
function quotedAt(text: string, start: number, quote: string): string {
  const [character, depth] = [quote.at(-1), quote.length];
  const last = Math.min(text.length, start + MAX_VALUE + 1);
  let at = start;
  for (let backslashes = 0; at < last && text[at] !== "\n"; backslashes = text[at++] === "\\" ? backslashes + 1 : 0) {
    if (text[at] === character && (backslashes + 1) % (2 * depth) !== 0) {
      return text.slice(start, at - Math.min(backslashes, depth - 1));
    }
  }
  return text.slice(start, at);
}

function bareValueAt(text: string, start: number, { name, strength, link, between, lead }: Setting): Span[] {
  const word = matchAt(WORD, text, start);
  const line = matchAt(REST_OF_LINE, text, start).trimEnd();
  const after = text.slice(start + word.length, start + word.length + 2);
  const isCall = /^[([]/.test(after) && CALL.test(line) &&
    (between !== "=" || name !== name.toUpperCase() || /\s/.test(line));
  if (isCall) return [];
  if ((strength === "password" || (strength === "token" && after[0] === "(")) && line.length > word.length) {
    // In a shell a space ends the value, and what follows is the command.
    const inForm = lead === "&" || lead === "?" || (start === name.length + 1 && name === name.toLowerCase());
    const whole = /\s/.test(line)
      ? after[0] === " " && link !== "argument" && (between !== "=" || inForm) && !/[=:,;<{()]/.test(line)
      : isOneValue(line, word);
    if (whole && isCredential(line, strength)) return [{ start, end: start + line.length }];
  }
  if (!isMixed(word) && readsOn(word, after, between, name)) return [];
  const spans = spanIf(start, word, between === "=" && isUuid(word) ? "token" : strength);
  // A number in JSON becomes a string, so that the JSON still parses.
  return /^\\*"/.test(between) && link === "assignment" && /^[\d.]+$/.test(word)
    ? spans.map((span) => ({ ...span, quote: /^\\*"/.exec(between)![0] }))
    : spans;
}

/** Whether the punctuation in an unquoted password is its own, and starts no command, field or element. */
function isOneValue(line: string, word: string): boolean {
  const pieces = line.slice(word.length).split(/[,;&|<>()[\]{}'`]+/).filter(Boolean);
  return pieces.length > 0 && !/^["[{]/.test(line) &&
    pieces.every((piece) => !/^[a-z]{2,}\d?$|^[A-Z][a-z]+$|^[.~]?\/|[=:]|^\$/.test(piece));
}

/** Whether a plain word is the start of a sentence, an argument of its own, or a name in source code. */
function readsOn(word: string, after: string, between: string, name: string): boolean {
  if (between.trim() === "") return !/password$/i.test(name) || /^--(?:no|ask|with)-/.test(name);
  if (between === "=" && name === name.toUpperCase()) return false;
  if (/^(?:self|this)\./.test(name) || (between !== "=" && /^ [^#\s]/.test(after))) return true;
  if (between.startsWith(" ") && !/pass|pw/i.test(name) && /[a-z][A-Z_]/.test(word) && !isRandomBase64(word)) {
    return true;
  }
  const named = /pass|pw|token|secret|key|cred|auth|cookie/i.test(word);
  return /^[a-z_$]\w*(?:\.[a-z_]\w*)+$/i.test(word) || word.toLowerCase() === name.toLowerCase().split(".").at(-1) ||
    (named && /^[,;)]/.test(after));
}

/** The values in a `Cookie` or `Set-Cookie` header, whose names stay. */
export function cookieSpans(text: string, at: number): Span[] {
  const spans: Span[] = [];
  for (let match; spans.length < MAX_SPANS && (COOKIE.lastIndex = at, match = COOKIE.exec(text));) {
    const [cookie, name, value] = match;
    if (!COOKIE_ATTRIBUTE.test(name) && /[^=]/.test(value)) spans.push(...spanIf(at + name.length, value, "token"));
    at += cookie.length;
  }
  return spans;
}
