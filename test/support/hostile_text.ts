/** Short texts that the scanner and redaction must each look at closely, to be repeated without end. */
import * as fc from "fast-check";
import { Buffer } from "node:buffer";
import { FORMATS } from "../../src/credentials/formats.ts";

const RANDOM = "Zk3PqL0sWm8XbT5nRc2YvH7dGf4JaU9eKo1NiS6tBx";
const PREFIXES = [...FORMATS.flatMap(({ prefixes }) => prefixes), "PRIVATE KEY-----", "1:AA", "/services/T1/B1/"];
const WORDS = [
  ...["password", "token", "key", "--password", "Cookie", "Authorization", "Bearer ", "value", "<password>", "login "],
  ...["eyJ", ".eyJ", "://", "mysql", " -u ", " -p", "Q~", "example", "xxxx", "X-Amz-Credential=", "[redacted ", "QUFB"],
];
const MARKS = [..."=:\"'\\%&;,<>-_./+@$ \nAa1", "\\n", '\\"', "%3D", "\\u00", "\r\n", "; "];

const encode = (text: string, encoding: "hex" | "base64"): string => Buffer.from(text, "latin1").toString(encoding);
const SPELLINGS: Record<string, (text: string) => string> = {
  plain: (text) => text,
  base64: (text) => encode(text, "base64"),
  hex: (text) => encode(text, "hex"),
  percent: (text) => encode(text, "hex").replace(/../g, "%$&"),
  wrapped: (text) => encode(text, "base64").replace(/./g, "$&\n"),
};

export interface HostileText {
  unit: string;
  spelling: string;
  /** Each unit is spelled by itself, so that no two share a run. */
  apart: boolean;
}

const piece = fc.oneof(
  fc.constantFrom(...PREFIXES),
  fc.constantFrom(...WORDS),
  { weight: 2, arbitrary: fc.constantFrom(...MARKS) },
  fc.tuple(fc.integer({ min: 1, max: RANDOM.length }), fc.boolean())
    .map(([length, upper]) => (upper ? RANDOM.toUpperCase() : RANDOM).slice(0, length)),
);

export const hostileText: fc.Arbitrary<HostileText> = fc.record({
  unit: fc.array(piece, { minLength: 1, maxLength: 4 }).map((pieces) => pieces.join("")),
  spelling: fc.oneof(fc.constant("plain"), fc.constantFrom(...Object.keys(SPELLINGS))),
  apart: fc.boolean(),
});

/** What has been slow before, or is the densest of its kind. */
export const KNOWN_HOSTILE: HostileText[] = [
  ...["AKIA", "sk-", "gldt-", "Agldt-", "AIza-", "/ABSK", "%67", "736", "g\n", "\\", "PRIVATE KEY-----a:", "eyJ-"],
  ...[`AKIA${RANDOM.toUpperCase().slice(0, 16)} `, "gldt-example", "key", "token=", 'pwd="', "pwd: a b ", "://a:"],
].flatMap((unit) => ["plain", "base64"].map((spelling) => ({ unit, spelling, apart: false })));

export function repeated({ unit, spelling, apart }: HostileText, length: number): string {
  const spell = SPELLINGS[spelling];
  const block = apart && spelling !== "plain" ? `${spell(unit)} ` : spell(unit.repeat(3));
  return Buffer.alloc(length, block, "latin1").toString("latin1");
}
