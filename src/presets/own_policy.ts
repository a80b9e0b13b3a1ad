/** The policy of a `run` that names none: the user's own for this command in this folder, drafted on first use. */
import { lookup } from "node:dns/promises";
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { Document, isCollection, visit } from "yaml";
import { causeOf, UserError } from "../errors.ts";
import { writeWhole } from "../files.ts";
import { within } from "../http/deadline.ts";
import { isPrivate, knownAddresses } from "../policy/addresses.ts";
import { readUrl, spellAuthority } from "../request/url.ts";
import { shortHash } from "../short_hash.ts";
import { fetchRules, registryName } from "./offer.ts";
import { ownVariables } from "./own_programs.ts";
import { AWS_REGION, baseUrl } from "./parameters.ts";
import { PRESETS } from "./presets.ts";
import { ownRegistries } from "./registries.ts";
import { folderRemote, type Remote } from "./remote.ts";

/** `providers` are those whose gateways an agent can use. One without that list takes any provider that has a key. */
const AGENTS = [
  { name: "claude", preset: "claude-code", npm: "@anthropic-ai/claude-code", providers: ["anthropic", "bedrock"] },
  { name: "codex", preset: "codex", npm: "@openai/codex", providers: ["openai"] },
  { name: "gemini", preset: "gemini-cli", npm: "@google/gemini-cli", providers: [] },
  { name: "opencode", preset: "opencode", npm: "opencode-ai" },
  { name: "openclaw", preset: "openclaw", npm: "openclaw" },
];
/** These start the program that their first plain word names. */
const LAUNCHERS = /^(?:npx|bunx|pnpx|env|exec|dlx|x|-.*|\w+=.*)$/;
const MANAGERS = /^(?:npm|pnpm|yarn|bun)$/;
const LOOKUP_MS = 2000;
const LEND_LOGIN = "# To lend it your login at GitHub, as a placeholder:\n" +
  "# secrets: {GH_TOKEN: {command: [gh, auth, token], hosts: [github.com, api.github.com]}}\n";

export interface OwnPolicy {
  file: string;
  /** Its text, if it was written just now. */
  drafted?: string;
}

export async function ownPolicy(home: string, command: string[]): Promise<OwnPolicy> {
  const agent = agentName(command);
  const folder = Deno.realPathSync(".");
  const file = join(home, "policies", `${agent}-${plainName(basename(folder))}-${shortHash(folder).slice(0, 8)}.yaml`);
  if (existsSync(file)) return { file };
  const drafted = await draft(agent);
  try {
    Deno.mkdirSync(join(home, "policies"), { recursive: true, mode: 0o700 });
    writeWhole(file, `# For ${agent} in ${JSON.stringify(folder)}. After an edit: crabtrap reload\n${drafted}`);
  } catch (error) {
    throw new UserError(`Cannot write the policy ${file}: ${causeOf(error)}. Name one of yours with --policy.`);
  }
  return { file, drafted };
}

export function agentName(command: string[]): string {
  const started = command.find((word, index) =>
    !LAUNCHERS.test(word) && !LAUNCHERS.test(basename(word)) &&
    !(MANAGERS.test(basename(word)) && /^(?:exec|dlx|x)$/.test(command[index + 1]))
  ) ?? command[0];
  const unversioned = started.replace(/(?<=.)@[^/]*$/, "");
  return AGENTS.find(({ npm }) => npm === unversioned)?.name ?? plainName(basename(unversioned));
}

const plainName = (text: string): string => text.replace(/[^\w.-]+/g, "_").replace(/^\W+/, "").slice(0, 40) || "agent";

async function draft(agent: string): Promise<string> {
  const known = AGENTS.find(({ name }) => name === agent);
  const variables = ownVariables();
  const providers = ownProviders(variables).filter(({ preset, takes }) =>
    !known?.providers || (takes && known.providers.includes(preset))
  );
  const [registries, remote] = await Promise.all([ownRegistries(), folderRemote()]);
  // The remote is not among them: a stranger's folder must not open the user's network.
  const ownHosts = [
    ...registries.flatMap(([, urls]) => urls.map(String)),
    ...providers.flatMap(({ takes }) => takes?.url ?? []),
  ];
  const github = remote && githubFor(remote, variables.GH_HOST);
  const lacksLogin = github && !github.host && !variables.GH_TOKEN && !variables.GITHUB_TOKEN;
  return spelled({
    agent,
    use: [
      ...known ? [known.preset] : [],
      ...providers.map(({ preset, takes }) => takes ? { [preset]: takes } : preset),
      ...github ? [{ github }] : [],
      ...registries.map(([preset, urls]) => ({ [preset]: { hosts: urls.map(({ href }) => registryName(href)) } })),
    ],
    allow: remote && !github ? remoteRules(`https://${remote.host}/${remote.path}`) : [],
    private: [...new Set((await Promise.all(ownHosts.map(privatePlace))).flat())],
  }) + (lacksLogin ? LEND_LOGIN : "");
}

/** A push may begin, which only reads. It is then denied once, by its refs, and one `allow` mends that. */
function remoteRules(repository: string): object[] {
  return [...fetchRules(repository), { exact: `${repository}/info/refs?service=git-receive-pack`, methods: ["GET"] }];
}

/** Any other host may be a stranger's, so it is taken for GitHub Enterprise only where the user's own `gh` names it. */
function githubFor(
  { host, path }: Remote,
  ownHost?: string,
): { write: string[]; branches: string[]; host?: string } | undefined {
  const takes = {
    write: [path.replace(/\.git$/, "")],
    branches: ["agent/*"],
    ...host === "github.com" ? {} : { host },
  };
  return ["github.com", ownHost].includes(host) && PRESETS.github.takes.safeParse(takes).success ? takes : undefined;
}

interface Provider {
  preset: string;
  takes?: { url?: string; regions?: string[] };
}

/** The model APIs that the environment has a key or a gateway for. */
function ownProviders(variables: Record<string, string>): Provider[] {
  const has = (...names: string[]): boolean => names.some((name) => variables[name]);
  const api = (preset: string, prefix: string): Provider | false => {
    const { origin, pathname } = URL.parse(variables[`${prefix}_BASE_URL`] ?? "") ?? {};
    const url = origin && baseUrl.safeParse(origin + pathname).data;
    return url ? { preset, takes: { url } } : has(`${prefix}_API_KEY`, `${prefix}_AUTH_TOKEN`) && { preset };
  };
  const regions = [variables.AWS_REGION].filter((region) => AWS_REGION.test(region));
  return [
    api("anthropic", "ANTHROPIC"),
    api("openai", "OPENAI"),
    has("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY") && { preset: "gemini" },
    has("OPENROUTER_API_KEY") && { preset: "openrouter" },
    has("AWS_BEARER_TOKEN_BEDROCK", "CLAUDE_CODE_USE_BEDROCK") &&
    { preset: "bedrock", takes: regions[0] ? { regions } : {} },
  ].filter((provider) => provider !== false);
}

/** A company's mirror or gateway is often on a private address, which a policy must list. */
async function privatePlace(text: string): Promise<string[]> {
  const { host, port } = readUrl(text);
  const addresses = knownAddresses(host) ??
    await within(LOOKUP_MS, lookup(host, { all: true })).then((all) => all.map(({ address }) => address), () => []);
  return addresses.some(isPrivate) ? [spellAuthority(host, port)] : [];
}

/** A line for each entry, and no empty lists. */
function spelled(policy: Record<string, string | unknown[]>): string {
  const document = new Document(Object.fromEntries(Object.entries(policy).filter(([, { length }]) => length > 0)));
  visit(document, {
    Pair(_, { value }, ancestors) {
      if (ancestors.length > 2 && isCollection(value)) value.flow = true;
    },
  });
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}
