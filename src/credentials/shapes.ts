/** Credentials that are hidden from readers and are no leaks: they have no issuer, or only their place tells them. */
import type { Span } from "./marks.ts";
import { isCredential, isMixed } from "./values.ts";

interface Shape {
  kind: string;
  /** Its one group is the credential. It begins with fixed text, and no repetition can run over that text again. */
  pattern: RegExp;
  /** Whether a variable, a path or a command can stand in the same place. */
  open?: (value: string) => boolean;
}

const isPassword = (value: string): boolean => isCredential(value, "password");
const WORD = String.raw`[^\s"'\x60\\;&|<>()]{1,200}`;
const QUOTE = String.raw`(?:\\{0,7}["'])?`;
const OTHER_ARGUMENTS = String.raw`(?: [^\s;&|]{1,80}){0,8}?`;
const password = (source: string, open = isPassword): Shape => (
  { kind: "password", pattern: new RegExp(source, "dg"), open }
);

const SHAPES: Shape[] = [
  { kind: "JWT", pattern: /(?<![\w-](?<!\\[nrt]|%3D|%20))(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{16,})/dg },
  {
    kind: "Discord token",
    pattern: /\.(?<=(?<![\w-](?<!\\n))[MNO][\w-]{22,27}\.)(?=[\w-]{0,5}[A-Z\d])([\w-]{6}\.[\w-]{27,40})(?![\w-])/dg,
    open: isMixed,
  },
  { kind: "Entra client secret", pattern: /Q~(?<=[\w~.]{3}\dQ~)([\w~.-]{31,34})(?![\w~.-])/dg },
  { kind: "webhook", pattern: /\/IncomingWebhook\/([\da-f]{32})\//dg },
  password(
    String.raw`:\/\/[^\s/:@"]{0,100}:([^\s/"\\?#]{1,200})@(?=[\w[])`,
    (value) => !/^[$<{%[*]/.test(value) || isPassword(value),
  ),
  password(String.raw`:\/\/([\w-]{20,200})(?::|:x-oauth-basic)?@`, isMixed),
  password(String.raw`(?: -u ?| --(?:proxy-)?user[ =])${QUOTE}[\w.@$+-]{1,100}:(?!\d{1,5}\b|root\b|\/)(${WORD})`),
  password(String.raw`(?:mysql|mariadb)(?:dump|admin)?${OTHER_ARGUMENTS} -p${QUOTE}(${WORD})`),
  password(String.raw`(?:sshpass|(?:docker|podman|az|oc) login|mongosh)${OTHER_ARGUMENTS} -p ?${QUOTE}(${WORD})`),
  password(String.raw`redis-cli${OTHER_ARGUMENTS} -a ${QUOTE}(${WORD})`),
  password(String.raw`(?:PASSWORD|password|IDENTIFIED BY|identified by) '([^'\n]{1,200})'`),
  password(
    String.raw`login [^\s\\]{1,100}(?:\s|\\n){1,9}password (${WORD})`,
    (value) => isMixed(value) && isPassword(value),
  ),
  { kind: "credential", pattern: /Bearer ([\w.~+/-]{16,}=*)/dg, open: (value) => isCredential(value, "vague") },
];

/** One pass rules out nearly every head, and most bodies. */
const ANY = /eyJ|@|Q~|Webhook| -[upa]| --|password |identified|Bearer |\.[\w-]{6}\.[\w-]{27}/i;

export function shapeSpans(text: string): Span[] {
  if (!ANY.test(text)) return [];
  return SHAPES.flatMap(({ kind, pattern, open }) =>
    [...text.matchAll(pattern)].filter((match) => open?.(match[1]) ?? true)
      .map(({ indices }) => ({ kind, start: indices![1]![0], end: indices![1]![1] }))
  );
}
