/** Credentials that are hidden from readers and are no leaks: they have no issuer, or only their place tells them. */
import { MAX_SPANS, type Span } from "./marks.ts";
import { isCredential, isMixed } from "./values.ts";

interface Shape {
  kind: string;
  /** Every match holds one of these. Looking for one is quick if its first character is rare. */
  hints: string[];
  /** Its one group is the credential. A repetition in it is short, or cannot run over the start of another match. */
  pattern: RegExp;
  /** For a place where a variable, a path or a command can stand too. */
  accepts(value: string): boolean;
}

const isPassword = (value: string): boolean => isCredential(value, "password");
const shape = (kind: string, hints: string, source: string, accepts: Shape["accepts"] = () => true): Shape => (
  { kind, hints: hints.split("|"), pattern: new RegExp(source, "dg"), accepts }
);

const raw = String.raw;
const WORD = raw`([^\s"'\x60\\;&|<>()]{1,200})`;
const QUOTE = raw`(?:\\{0,7}["'])?`;
const OTHER_ARGUMENTS = raw`(?: [^\s;&|]{1,80}){0,8}?`;
/** The start of a word, also after an escape. */
const APART = raw`(?<![\w-](?<!\\[nrt]|%3D|%20))`;

// deno-fmt-ignore
const SHAPES: Shape[] = [
  shape("JWT", "yJ", raw`${APART}(eyJ[\w-]{8,16000}\.eyJ[\w-]{8,16000}\.[\w-]{16,16000})`),
  shape("Discord token", ".", raw`\.([\w-]{6}\.[\w-]{27,40})(?![\w-])(?<=${APART}[MNO][\w-]{22,27}\.[\w-]{6}\.[\w-]+)`, isMixed),
  shape("Entra client secret", "Q~", raw`Q~(?<=[\w~.]{3}\dQ~)([\w~.-]{31,34})(?![\w~.-])`),
  shape("Telegram token", "bot", raw`\/bot\d{1,16}(?::|%3A)([\w-]{20,16000})`),
  shape("webhook", "/T|/E", raw`\/(?:services|triggers|workflows)\/[TE](?:[A-Z\d]{1,22}\/){2,3}([A-Za-z\d]{20,16000})`),
  shape("webhook", "Webhook/", raw`\/IncomingWebhook\/([\da-f]{32})\/`),
  shape("credential", "Bearer ", raw`Bearer ([\w.~+/-]{16,16000}=*)`, (value) => isCredential(value, "vague")),
  shape("password", "@", raw`:\/\/[^\s/:@"[]{0,100}:(?!\d{0,5}[/?#]|\$\{?\w{1,40}\}?\/|\{\w{0,40}\}\/)([^\s"\\]{1,200}?)@(?![^\s/"\\?#@]{0,100}@)(?=[\w[/{$])`, (value) => !/^[$<{%[*]/.test(value) || isPassword(value)),
  shape("password", "@", raw`:\/\/([\w-]{16,200})(?::|:x-oauth-basic)?@`, isMixed),
  shape("password", "@tcp(|@unix(", raw`:(?<=\w:)([^\s"'\\:]{1,200})@(?:tcp|unix)\(`, isPassword),
  shape("password", "-u", raw`(?: -u ?| --(?:proxy-)?user[ =])${QUOTE}[\w.@$+-]{1,100}:(?!\d{1,5}\b|root\b|\/)${WORD}`, isPassword),
  shape("password", "mysql|mariadb", raw`(?:mysql|mariadb)(?:dump|admin)?${OTHER_ARGUMENTS} -p${QUOTE}${WORD}`, isPassword),
  shape("password", "hpass|login |gosh ", raw`(?:sshpass|(?:docker|podman|az|oc) login|mongosh)${OTHER_ARGUMENTS} -p ?${QUOTE}${WORD}`, isPassword),
  shape("credential", "gh secret set", raw`gh secret set${OTHER_ARGUMENTS} (?:-b|--body)[ =]${QUOTE}${WORD}`, isPassword),
  shape("password", "-cli ", raw`redis-cli${OTHER_ARGUMENTS} -a ${QUOTE}${WORD}`, isPassword),
  shape("password", "WORD '|word '|BY '|by '", raw`(?:PASSWORD|password|IDENTIFIED BY|identified by) '([^'\n]{1,200})'`, isPassword),
  shape("password", "word ", raw`login [^\s\\]{1,100}(?:\s|\\n){1,9}password ${WORD}`, (value) => isMixed(value) && isPassword(value)),
];

/** For a short text, one pass is quicker than a look for each hint. */
const ANY = new RegExp(SHAPES.map(({ pattern }) => pattern.source).join("|"));
const SHORT_TEXT = 512;

export function shapeSpans(text: string): Span[] {
  const spans: Span[] = [];
  for (const { kind, hints, pattern, accepts } of text.length > SHORT_TEXT || ANY.test(text) ? SHAPES : []) {
    if (!hints.some((hint) => text.includes(hint))) continue;
    let count = 0;
    for (const { 1: value, indices } of text.matchAll(pattern)) {
      if (!accepts(value)) continue;
      spans.push({ kind, start: indices![1]![0], end: indices![1]![1] });
      if (++count === MAX_SPANS) break;
    }
  }
  return spans;
}
