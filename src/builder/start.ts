/** What a draft starts from: its base with all that it protects, made to enforce; or else an empty policy. */
import { dirname, isAbsolute, relative, resolve } from "node:path";
import { Document, isMap, isScalar, type Node, visit } from "yaml";
import type { Policy } from "../policy/policy.ts";
import { parseYaml } from "../policy/yaml.ts";

const PLAIN_INSTRUCTIONS = `Allow a request only if it is plainly routine work on this agent's own resources.
Deny what deletes data, changes access, spends money or sends data to an unfamiliar place.
`;

const oneLine = (text: string): string => text.toWellFormed().replace(/[\p{C}\p{Z}]/gu, " ");
export const comment = (lines: string[]): string =>
  lines.map((line) => ` ${oneLine(line)}`.trimEnd() || " ").join("\n");

/** A base that enforces without a judge is meant to, and one with instructions keeps its own. */
export const needsInstructions = (base?: Policy): boolean => !base || (base.mode === "observe" && !base.instructions);

/** `instructions` are the model's. */
export function startingDocument(base?: Policy, agent?: string, instructions?: string): Document {
  const document: Document = base ? parseYaml(base.text) : new Document({});
  if (!isMap(document.contents)) document.contents = document.createNode({});
  Object.assign(document.contents!, { flow: false });
  // The draft's file has another name, which would make it another agent's.
  if (!base?.agentWritten && agent && /^[^:\p{C}]{1,100}$/u.test(agent)) document.set("agent", agent);
  if (base?.mode === "observe") document.set("mode", "enforce");
  if (needsInstructions(base)) {
    const key = document.createNode("instructions");
    key.commentBefore = comment([
      instructions
        ? "Written by a model that read untrusted traffic. Check every sentence."
        : "A stand-in. Say what this agent is for, and what it must never do.",
    ]);
    document.set(key, instructions?.split("\n").map(oneLine).join("\n").concat("\n") ?? PLAIN_INSTRUCTIONS);
  }
  return document;
}

/** Keeps each file that the base names relative to itself the same file, for a draft in another folder. */
export function movePaths(document: Document, { sources }: Policy, folder: string): void {
  const from = dirname(sources.file);
  if (from === resolve(folder)) return;
  const move = (node: unknown): void => {
    if (!isScalar(node) || typeof node.value !== "string" || isAbsolute(node.value) || node.value.startsWith("~/")) {
      return;
    }
    const path = relative(folder, resolve(from, node.value));
    node.value = path.startsWith("..") ? resolve(from, node.value) : `./${path}`;
  };
  visit(document.get("use", true) as Node ?? null, {
    Map: () => visit.SKIP,
    Scalar: (_, node) => Object.hasOwn(sources.used, resolve(from, `${node.value}`)) ? move(node) : undefined,
  });
  visit(document.get("secrets", true) as Node ?? null, {
    Pair: (_, { key, value }) => ["file", "key_file"].includes(`${key}`) ? move(value) : undefined,
  });
}
