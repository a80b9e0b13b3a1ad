/** A policy, from its file to its compiled form. */
import { isUtf8 } from "node:buffer";
import { extname, join, parse } from "node:path";
import type { SecretSetting } from "../credentials/vault.ts";
import { causeOf, UserError } from "../errors.ts";
import { shortHash } from "../short_hash.ts";
import type { Place } from "./addresses.ts";
import type { Limit } from "./decision.ts";
import { type Rule, Rules } from "./rules.ts";
import { type PolicyFile, policySchema, type PolicyTest } from "./schema/policy.ts";
import type { SandboxSettings } from "./schema/sandbox.ts";
import { readYaml } from "./yaml.ts";

const MAX_POLICY_BYTES = 16 * 1024 * 1024;

export interface Policy {
  agent: string;
  /** The file names its agent, and is not merely named after it. */
  agentWritten: boolean;
  file: string;
  text: string;
  mode: "enforce" | "observe";
  instructions?: string;
  rules: Rules;
  limit?: Limit;
  /** Absent where the default holds. */
  judgeDenials?: Limit;
  private: Place[];
  passthrough: Place[];
  tokens: string[];
  secrets: SecretSetting[];
  sandbox: SandboxSettings;
  tests: PolicyTest[];
  /** Of all that bears on a decision, so that a new comment, test or token leaves it as it is. */
  hash: string;
  instructionsHash?: string;
}

const limitOf = (rate: PolicyFile["limit"], owner: string): Limit | undefined =>
  rate && { ...rate, name: `${rate.text} for ${owner}` };

export function parsePolicy(text: string, file: string): Policy {
  const { agent, tests, tokens, sandbox, ...written } = readYaml(policySchema, text, file);
  const rules = (["deny", "ask", "allow"] as const).flatMap((action) =>
    written[action].map((rule): Rule => ({
      ...rule,
      action,
      limit: "limit" in rule ? limitOf(rule.limit, `the rule: ${rule.name}`) : undefined,
    }))
  );
  const instructions = written.instructions || undefined;
  return {
    agent: agent ?? parse(file).name,
    agentWritten: agent !== undefined,
    file,
    text,
    mode: written.mode ?? "enforce",
    instructions,
    rules: new Rules(rules),
    limit: limitOf(written.limit, "the policy"),
    judgeDenials: limitOf(written.judge_denials, "the judge's denials"),
    private: written.private,
    passthrough: written.passthrough,
    tokens,
    secrets: Object.entries(written.secrets ?? {}).map(([name, { hosts, exclusive = true }]) => ({
      name,
      hosts,
      exclusive,
    })),
    sandbox: sandbox ?? { read: [], write: [], env: [] },
    tests,
    hash: shortHash(JSON.stringify(written)),
    instructionsHash: instructions && shortHash(instructions),
  };
}

export function loadPolicy(file: string): Policy {
  return parsePolicy(
    reading(file, () => {
      if (Deno.statSync(file).size > MAX_POLICY_BYTES) throw new Error("it is larger than 16 MiB");
      const bytes = Deno.readFileSync(file);
      if (!isUtf8(bytes)) throw new Error("it is not UTF-8 text; save it as UTF-8");
      return new TextDecoder().decode(bytes);
    }),
    file,
  );
}

/** The policies in these files and folders. No two may name the same agent. */
export function loadPolicies(paths: string[]): Policy[] {
  const policies = [...new Set(paths.flatMap(policyFiles))].map(loadPolicy);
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

function reading<T>(path: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw new UserError(`Cannot read the policy ${path}: ${causeOf(error)}.`);
  }
}
