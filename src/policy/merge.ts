/** Adds a policy's files and presets up. */
import type { Rate } from "../rate_limit.ts";
import type { PolicyFile } from "./schema/policy.ts";
import type { Part } from "./sources.ts";

/** `parts` ends with the top file, which alone gives `agent`, `mode` and `tokens`. */
export function merged(parts: Part[]): PolicyFile {
  const files = parts.map(({ written }) => written);
  if (files.length === 1) return files[0];
  const all = <T>(list: (file: PolicyFile) => T[] | undefined): T[] =>
    files.toReversed().flatMap((file) => list(file) ?? []);
  const distinct = (list: (file: PolicyFile) => string[] | undefined): string[] => [...new Set(all(list))];
  const { agent, mode, tokens, use } = files.at(-1)!;
  return {
    agent,
    use,
    mode,
    tokens,
    instructions: files.map(({ instructions }) => instructions).filter(Boolean).join("\n\n") || undefined,
    deny: all(({ deny }) => deny),
    ask: all(({ ask }) => ask),
    allow: all(({ allow }) => allow),
    limit: lowest(files.map(({ limit }) => limit)),
    judge_denials: lowest(files.map(({ judge_denials }) => judge_denials)),
    confine: all(({ confine }) => confine),
    budget: files.flatMap(({ budget }) => budget ?? []).sort((a, b) => a.tokens - b.tokens)[0],
    logins: all(({ logins }) => logins),
    private: all((file) => file.private),
    passthrough: all(({ passthrough }) => passthrough),
    secrets: secretsOf(files),
    sandbox: {
      read: distinct(({ sandbox }) => sandbox?.read),
      write: distinct(({ sandbox }) => sandbox?.write),
      env: distinct(({ sandbox }) => sandbox?.env),
      nested: all(({ sandbox }) => sandbox?.nested === undefined ? [] : [sandbox.nested])[0],
      keys: Object.fromEntries(
        distinct(({ sandbox }) => Object.keys(sandbox?.keys ?? {}))
          .map((name) => [name, distinct(({ sandbox }) => sandbox?.keys?.[name])]),
      ),
    },
    // A preset's tests hold for it alone: a policy may well allow what the preset leaves out.
    tests: parts.flatMap(({ preset, written }) => preset ? [] : written.tests),
    // So that a new key cannot be added without saying how it adds up.
  } satisfies Record<keyof PolicyFile, unknown>;
}

function lowest<T extends Rate>(rates: (T | undefined)[]): T | undefined {
  return rates.filter((rate) => rate !== undefined).sort((a, b) => a.limit / a.windowMs - b.limit / b.windowMs)[0];
}

/** Where two files name one secret, its hosts add up, and the later file says the rest. */
function secretsOf(files: PolicyFile[]): PolicyFile["secrets"] {
  const secrets = new Map<string, NonNullable<PolicyFile["secrets"]>[string]>();
  for (const [name, secret] of files.flatMap((file) => Object.entries(file.secrets ?? {}))) {
    secrets.set(name, { ...secret, hosts: [...new Set([...secrets.get(name)?.hosts ?? [], ...secret.hosts])] });
  }
  return secrets.size > 0 ? Object.fromEntries(secrets) : undefined;
}
