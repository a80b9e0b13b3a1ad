/** Follows a policy's `use`, through files and presets. */
import { homedir } from "node:os";
import { dirname, isAbsolute, join, resolve } from "node:path";
import * as z from "zod";
import { causeOf } from "../errors.ts";
import { presetText } from "../presets/presets.ts";
import { type PolicyFile, policySchema } from "./schema/policy.ts";
import type { Use } from "./schema/use.ts";
import { readYaml } from "./yaml.ts";

/** All the text that a policy is made from, as plain JSON. The same policy can be made from it on any machine. */
export interface PolicySources {
  /** An absolute path. */
  file: string;
  text: string;
  /** Each used file by its absolute path, and each used preset, since the next binary may have another. */
  used: Record<string, string>;
}

/** One file or preset, checked. */
export interface Part {
  /** The file's path as people are shown it, or the preset's name. */
  source: string;
  preset: boolean;
  written: PolicyFile;
}

/** Gives the text of a used file, by its absolute path. */
export type ReadFile = (path: string) => string;

/** The top file comes last, and every part after those that it uses. One that is used twice is read once. */
export function readParts(
  { file, text, used: known }: PolicySources,
  readFile: ReadFile,
): { parts: Part[]; sources: PolicySources } {
  const parts: Part[] = [];
  const used: Record<string, string> = {};

  function follow(source: string, text: string, preset: boolean, users: string[]): void {
    const written = readYaml(policySchema, text, preset ? `the preset ${source}` : source);
    const chain = preset ? users : [...users, source];
    written.use.forEach((use, index) => {
      const refuse = (message: string): never => refuseEntry(text, source, index, message);
      const name = "file" in use ? pathFrom(source, use.file) : use.preset;
      const key = "file" in use ? resolve(name) : presetKey(use);
      const start = chain.findIndex((user) => resolve(user) === key);
      if (start >= 0) refuse(`makes a cycle: ${[...chain.slice(start), name].join(" uses ")}`);
      if (Object.hasOwn(used, key)) return;
      try {
        used[key] = known[key] ?? ("file" in use ? readFile(key) : presetText(use.preset, use.variables));
      } catch (error) {
        refuse(`names ${name}, which cannot be read: ${causeOf(error)}`);
      }
      follow(name, used[key], "preset" in use, chain);
    });
    parts.push({ source, preset, written });
  }

  follow(file, text, false, []);
  return { parts, sources: { file: resolve(file), text, used } };
}

/** The absolute paths of the files among the sources. */
export function filesOf({ file, used }: PolicySources): string[] {
  return [file, ...Object.keys(used).filter(isAbsolute)];
}

function pathFrom(user: string, path: string): string {
  if (path.startsWith("~/")) return join(homedir(), path.slice(2));
  return isAbsolute(path) ? path : join(dirname(user), path);
}

function presetKey({ preset, variables }: Extract<Use, { preset: string }>): string {
  return Object.keys(variables).length === 0 ? preset : `${preset} ${JSON.stringify(variables)}`;
}

/** Reads the file against a schema that refuses this entry, so that the error gets its line as every other does. */
function refuseEntry(text: string, file: string, index: number, message: string): never {
  return readYaml(z.unknown().refine(() => false, { message, path: ["use", index] }), text, file) as never;
}
