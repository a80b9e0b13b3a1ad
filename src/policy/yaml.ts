/** Reads YAML against a schema, and says where and how to mend each mistake. */
import {
  type Document,
  isMap,
  isNode,
  isScalar,
  LineCounter,
  parseDocument,
  type ScalarTag,
  type Tags,
  type YAMLError,
} from "yaml";
import * as z from "zod";
import { UserError } from "../errors.ts";
import { valuesOf, YamlMistake } from "./yaml_values.ts";

const MAX_MISTAKES_SHOWN = 10;

interface Mistake {
  offset: number;
  message: string;
}

/** The parser reads a lone CR as part of a line, and so of a comment. No-break spaces come from pasted web pages. */
export function parseYaml(text: string, lineCounter?: LineCounter): Document {
  const tidy = text.replace(/\r\n?/g, "\n").replaceAll("\u00a0", " ");
  return parseDocument(tidy, { lineCounter, prettyErrors: false, merge: true, customTags: numbersAsTyped });
}

/** So that a document that is written back keeps `+15551234567` and every digit of an id. */
function numbersAsTyped(tags: Tags): Tags {
  return tags.map((tag) => {
    if (typeof tag === "string" || !/:(?:int|float)$/.test(tag.tag)) return tag;
    const { stringify } = tag as ScalarTag;
    return { ...tag, stringify: (node, ...rest) => node.source ?? stringify!(node, ...rest) } as ScalarTag;
  });
}

export function readYaml<T extends z.ZodType>(schema: T, text: string, file: string): z.output<T> {
  const lineCounter = new LineCounter();
  const document = parseYaml(text, lineCounter);
  const refuse = (mistakes: Mistake[]): never => {
    const lines = mistakes.sort((a, b) => a.offset - b.offset)
      .map(({ offset, message }) => `${file}:${lineCounter.linePos(offset).line}: ${message}`);
    throw new UserError([...new Set(lines)].slice(0, MAX_MISTAKES_SHOWN).join("\n"));
  };
  let value: unknown;
  try {
    value = valuesOf(document);
  } catch (error) {
    if (!(error instanceof YamlMistake)) throw error;
    refuse([error]);
  }
  // Syntax errors after the first are mostly its echoes.
  const [broken] = [...document.errors, ...document.warnings];
  if (broken) refuse([syntaxMistake(broken)]);
  const result = schema.safeParse(value ?? {}, { error: plainMessage });
  return result.success ? result.data : refuse(result.error.issues.flatMap((issue) => schemaMistakes(issue, document)));
}

const SYNTAX_MENDS: Partial<Record<YAMLError["code"], string>> = {
  TAB_AS_INDENT: "this line is indented with a tab; YAML takes only spaces",
  DUPLICATE_KEY: "this key is given twice; merge the two",
  MULTIPLE_DOCS: "a second document begins here; each agent needs a file of its own",
};

function syntaxMistake({ pos, code, message }: YAMLError): Mistake {
  return { offset: pos[0], message: SYNTAX_MENDS[code] ?? `this is not valid YAML: ${message}` };
}

const TYPE_NAMES: Record<string, string> = {
  string: "text",
  object: "a mapping of keys",
  record: "a mapping of keys",
  array: "a list",
};

function plainMessage(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case "invalid_type":
      return issue.input === undefined
        ? "is missing"
        : `must be ${TYPE_NAMES[issue.expected] ?? `a ${issue.expected}`}`;
    case "invalid_value":
      return `must be one of ${issue.values.join(", ")}`;
    case "unrecognized_keys":
      // Only here are the known keys at hand, so they travel in the message.
      return Object.keys((issue.inst as z.ZodObject).shape).join(", ");
  }
}

function schemaMistakes(issue: z.core.$ZodIssue, document: Document): Mistake[] {
  const key = issue.path.findLast((step) => typeof step === "string");
  if (issue.code !== "unrecognized_keys") {
    return [{ offset: offsetOf(document, issue.path), message: `${key ?? "the policy"} ${issue.message}` }];
  }
  return issue.keys.map((unknown) => {
    const meant = issue.message.split(", ").find((known) => looksLike(unknown.toLowerCase(), known));
    const mend = meant ? `did you mean "${meant}"?` : `the keys are ${issue.message}`;
    const message = `unknown key ${JSON.stringify(unknown)}${key ? ` under "${key}"` : ""}; ${mend}`;
    return { offset: offsetOf(document, [...issue.path, unknown]), message };
  });
}

/** Where the deepest part of the path that exists is written. */
function offsetOf(document: Document, path: PropertyKey[]): number {
  if (path.length === 0) return 0;
  const parent = document.getIn(path.slice(0, -1), true);
  const node = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && `${key.value}` === path.at(-1))?.key
    : document.getIn(path, true);
  if (isNode(node)) return node.range![0];
  // A single item may stand for a list, and then has no index in the file.
  const index = path.findIndex((step, at) => step === 0 && isMap(document.getIn(path.slice(0, at), true)));
  return offsetOf(document, index < 0 ? path.slice(0, -1) : path.toSpliced(index, 1));
}

/** Whether two words differ only by a slip of up to two letters in one place. */
function looksLike(a: string, b: string): boolean {
  let [head, tail] = [0, 0];
  const shorter = Math.min(a.length, b.length);
  while (head < shorter && a[head] === b[head]) head++;
  while (head + tail < shorter && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  return head + tail >= Math.max(2, a.length - 2, b.length - 2);
}
