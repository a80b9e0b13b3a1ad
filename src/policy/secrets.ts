/** A policy's secrets, from what its files say to what the vault needs. */
import { homedir } from "node:os";
import { dirname, resolve } from "node:path";
import type { SecretSetting } from "../credentials/vault.ts";
import { ANY_DEPTH, hostKeys, type Pattern } from "./pattern.ts";
import type { PolicyFile } from "./schema/policy.ts";
import type { Part } from "./sources.ts";

const RELATIVE = /^(?:\.\.?|~)\//;

/** A path is relative to the file that has the last word on its secret. */
export function secretSettings(secrets: PolicyFile["secrets"], parts: Part[]): SecretSetting[] {
  return Object.entries(secrets ?? {}).map(
    ([name, { exclusive = true, file, command, github_app, google, ...rest }]) => {
      const { source } = parts.findLast(({ written }) => written.secrets?.[name])!;
      const absolute = (path: string): string => resolve(dirname(source), path.replace(/^~(?=\/)/, homedir));
      const isScript = (word: string, at: number): boolean =>
        RELATIVE.test(word) || (at === 0 && /^[^/].*\//.test(word));
      const isEnterprise = !rest.hosts.some((host) => /(?:^|\.)github\.com$/.test(host));
      return withoutUndefined({
        ...rest,
        name,
        exclusive,
        file: file && absolute(file),
        command: command?.map((word, at) => isScript(word, at) ? absolute(word) : word),
        scripts: command?.filter(isScript).map(absolute),
        google: google && { ...google, key_file: absolute(google.key_file) },
        github_app: github_app && {
          ...github_app,
          key_file: absolute(github_app.key_file),
          api_url: github_app.api_url?.replace(/\/$/, "") ??
            (isEnterprise ? `https://${rest.hosts[0]}/api/v3` : "https://api.github.com"),
          repositories: github_app.repositories.length > 0
            ? github_app.repositories
            : repositoriesIn(parts, rest.hosts),
        },
      });
    },
  );
}

const withoutUndefined = <T extends object>(members: T): T =>
  Object.fromEntries(Object.entries(members).filter(([, value]) => value !== undefined)) as T;

/** Those that the allow and ask rules name on the secret's hosts. There are none if a rule takes any owner's. */
function repositoriesIn(parts: Part[], hosts: string[]): string[] {
  const patterns = parts.flatMap(({ written }) => [...written.allow, ...written.ask]).map(({ pattern }) => pattern);
  const names = patterns.filter(({ host }) => hostKeys(host).some((key) => hosts.includes(key))).flatMap(repositoryOf);
  return names.includes("*/*") ? [] : [...new Set(names)].sort();
}

function repositoryOf({ segments = [ANY_DEPTH] }: Pattern): string[] {
  const words = segments.map((segment) => segment.is === "literal" ? segment.text : "*");
  const start = words[0] === "api" && words[1] === "v3" ? 2 : 0;
  if (segments[start]?.is === "any depth") return ["*/*"];
  const byGit = words[start] !== "repos" && (words[1]?.endsWith(".git") || /^(?:info|git-\w+-pack)$/.test(words[2]));
  if (words[start] !== "repos" && !byGit) return [];
  const [owner = "*", name = "*"] = byGit ? words : words.slice(start + 1);
  return [owner === "*" ? "*/*" : `${owner}/${name.replace(/\.git$/, "")}`];
}
