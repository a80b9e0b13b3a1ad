/** A policy, from its file to its compiled form. */
import { isUtf8 } from "node:buffer";
import { extname, join, parse } from "node:path";
import type { SecretSetting } from "../credentials/vault.ts";
import { causeOf, UserError } from "../errors.ts";
import { shortHash } from "../short_hash.ts";
import { type Place, readPlace } from "./addresses.ts";
import type { Limit } from "./decision.ts";
import { merged } from "./merge.ts";
import { type Rule, ruleKey, Rules } from "./rules.ts";
import type { ListedLogin } from "./schema/logins.ts";
import type { PolicyFile, PolicyTest } from "./schema/policy.ts";
import type { SandboxSettings } from "./schema/sandbox.ts";
import { secretSettings } from "./secrets.ts";
import { filesOf, type Part, type PolicySources, type ReadFile, readParts } from "./sources.ts";

const MAX_POLICY_BYTES = 16 * 1024 * 1024;

export interface Policy {
  agent: string;
  /** The file names its agent, and is not merely named after it. */
  agentWritten: boolean;
  file: string;
  text: string;
  /** The absolute path of every file in use, its own first. */
  files: string[];
  /** The names of the presets in use. */
  presets: string[];
  sources: PolicySources;
  mode: "enforce" | "observe";
  instructions?: string;
  rules: Rules;
  limit?: Limit;
  judgeDenials: Limit;
  confine: Confinement<Rules>[];
  /** The tokens that one job may spend at model APIs. */
  budget?: number;
  private: Place[];
  passthrough: Place[];
  tokens: string[];
  secrets: SecretSetting[];
  logins: ListedLogin[];
  sandbox: SandboxSettings;
  tests: PolicyTest[];
  /** Of all that bears on a decision, so that a new comment, test or token leaves it as it is. */
  hash: string;
  instructionsHash?: string;
}

/** One entry of `confine`. The rules under `after` are denies and those under `only` allows, to be read as such. */
export interface Confinement<R> {
  after: R;
  only: R;
  otherwise: "deny" | "ask";
}

const limitOf = (rate: PolicyFile["limit"], owner: string, counted: string = owner): Limit | undefined =>
  rate && { ...rate, name: `${rate.text} for ${owner}`, key: `${rate.windowMs} ms of ${counted}` };

const denialsOf = (rate: PolicyFile["limit"] = { text: "20/hour", limit: 20, windowMs: 3600_000 }): Limit =>
  limitOf(rate, "the judge's denials")!;

export const DEFAULT_DENIALS: Limit = denialsOf();

/** A policy that has been read and checked. It is plain data, so one thread can read it and another compile it. */
export interface PolicyData extends Omit<Policy, "rules" | "confine" | "private" | "passthrough"> {
  rules: Rule[];
  confine: Confinement<Rule[]>[];
  private: string[];
  passthrough: string[];
}

export function compilePolicy(data: PolicyData): Policy {
  return {
    ...data,
    rules: new Rules(data.rules),
    confine: data.confine.map(({ after, only, otherwise }) => ({
      after: new Rules(after),
      only: new Rules(only),
      otherwise,
    })),
    private: data.private.map(readPlace),
    passthrough: data.passthrough.map(readPlace),
  };
}

function policyData(given: PolicySources, readFile: ReadFile): PolicyData {
  const { parts, sources } = readParts(given, readFile);
  const { use: _, agent, tests, tokens, sandbox, ...written } = merged(parts);
  const instructions = written.instructions || undefined;
  return {
    agent: agent ?? parse(given.file).name,
    agentWritten: agent !== undefined,
    file: given.file,
    text: given.text,
    files: filesOf(sources),
    presets: [...new Set(parts.filter(({ preset }) => preset).map(({ source }) => source))],
    sources,
    mode: written.mode ?? "enforce",
    instructions,
    rules: rulesOf(parts.toReversed()),
    limit: limitOf(written.limit, "the policy"),
    judgeDenials: denialsOf(written.judge_denials),
    confine: written.confine.map(({ after, only, otherwise = "deny" }) => ({
      after: after.map((rule) => ({ ...rule, action: "deny" })),
      only: only.map((rule) => ({ ...rule, action: "allow" })),
      otherwise,
    })),
    budget: written.budget?.tokens,
    private: written.private.map(({ text }) => text),
    passthrough: written.passthrough.map(({ text }) => text),
    tokens,
    secrets: secretSettings(written.secrets, parts),
    logins: written.logins,
    sandbox: sandbox ?? { read: [], write: [], env: [] },
    tests,
    hash: hashOf(written),
    instructionsHash: instructions && shortHash(instructions),
  };
}

/** Newer lists are left out while they are empty, so that a policy keeps the hash that its stored records have. */
function hashOf(written: Partial<PolicyFile>): string {
  const filled = <T>(list?: T[]): T[] | undefined => list?.length ? list : undefined;
  return shortHash(JSON.stringify({ ...written, confine: filled(written.confine), logins: filled(written.logins) }));
}

function rulesOf(parts: Part[]): Rule[] {
  return (["deny", "ask", "allow"] as const).flatMap((action) =>
    parts.flatMap(({ source, written }) =>
      written[action].map((given): Rule => {
        const rule: Rule = { ...given, action, source, limit: undefined };
        if ("limit" in given && given.limit) rule.limit = limitOf(given.limit, `the rule: ${rule.name}`, ruleKey(rule));
        return rule;
      })
    )
  );
}

/** It reads no file, so it is safe for text from anyone. A preset that the sources lack comes from the binary. */
export function restorePolicy(sources: PolicySources): Policy {
  return compilePolicy(policyData(sources, () => {
    throw new Error("only a policy that is itself a file can use files");
  }));
}

/** A policy that may use presets, and no files. */
export function parsePolicy(text: string, file: string): Policy {
  return restorePolicy({ file, text, used: {} });
}

/** `text` stands for what the file holds, to try a change before it is saved. */
export function readPolicy(file: string, text: string = reading(file, () => readText(file))): PolicyData {
  return policyData({ file, text, used: {} }, (path) => {
    if (!Deno.statSync(path).isFile) throw new Error("it is not a file");
    return readText(path);
  });
}

export function loadPolicy(file: string): Policy {
  return compilePolicy(readPolicy(file));
}

export function loadPolicies(paths: string[]): Policy[] {
  return readPolicies(paths).map(compilePolicy);
}

/** The policies in these files and folders. No two may name the same agent. */
export function readPolicies(paths: string[]): PolicyData[] {
  const read = [...new Set(paths.flatMap(policyFiles))].map((file) => readPolicy(file));
  // A shared file may lie in a folder of policies, and is no agent unless it says so.
  const shared = new Set(read.flatMap(({ files }) => files.slice(1)));
  const policies = read.filter(({ file, files, agentWritten, tokens }) =>
    !shared.has(files[0]) || agentWritten || tokens.length > 0 || paths.includes(file)
  );
  for (const [agent, [first, second]] of Map.groupBy(policies, (policy) => policy.agent)) {
    if (second) throw new UserError(`${first.file} and ${second.file} are both for the agent "${agent}"; rename one.`);
  }
  return policies;
}

function policyFiles(path: string): string[] {
  return reading(path, () => {
    if (!Deno.statSync(path).isDirectory) return [path];
    const names = [...Deno.readDirSync(path)].map(({ name }) => name)
      .filter((name) => !name.startsWith(".") && /^\.ya?ml$/i.test(extname(name)));
    if (names.length === 0) throw new Error("the folder holds no .yaml file");
    return names.sort().map((name) => join(path, name));
  });
}

function readText(file: string): string {
  if (Deno.statSync(file).size > MAX_POLICY_BYTES) throw new Error("it is larger than 16 MiB");
  const bytes = Deno.readFileSync(file);
  if (!isUtf8(bytes)) throw new Error("it is not UTF-8 text; save it as UTF-8");
  return new TextDecoder().decode(bytes);
}

function reading<T>(path: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw new UserError(`Cannot read the policy ${path}: ${causeOf(error)}.`);
  }
}
