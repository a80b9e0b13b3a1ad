/** Knows the requests that are one step of many: allowing only that one would just bring the next denial. */
import { type Header, headerValue } from "../http/message.ts";
import type { PolicyChange, WrittenRule } from "../policy/change.ts";
import { baseUrl } from "./parameters.ts";

export interface Offer {
  change: PolicyChange;
  /** Such as "installing packages from registry.example.com". */
  what: string;
  wholeHost?: boolean;
}

/** The patterns below run on the proxy's thread, for `run`'s summary. */
const MAX_TEXT = 500;

const NPM = /^(?:npm|pnpm|yarn|Bun)\//;

/**
 * A package manager by its name, and by the paths that only a registry has: it fetches files from other hosts too. The
 * path's first group is where the registry begins.
 */
const REGISTRY_PATHS: [preset: string, client: RegExp, path: RegExp][] = [
  ["npm", /^/, /^(.*?)\/(?:@[^/]+\/)?([^/]+)\/-\/(?:@[^/]+\/)?\2-\d[^/]*\.tgz$/],
  ["npm", /^/, /^(.*)\/@[^/]+%2f[^/]+$/i],
  ["npm", NPM, /^(.*)\/-\/npm\/v1\/security\//],
  ["npm", /^(?:npm|pnpm|yarn)\/.*json|vnd\.npm\.install/, /^(.*)\/[^/]+(?<!\.tgz|\.gz)$/],
  ["pip", /^(?:pip|uv|poetry|pdm)\//, /^(.*?)(?:\/\+?simple)?\/[^/]+\/$/],
  ["pip", /^(?:pip|uv|poetry|pdm)\//, /^(.*?\/(?:packages|\+f))\/.+\.(?:whl|metadata|tar\.gz)$/],
  ["cargo", /^cargo[/ ]/, /^(.*)\/(?:config\.json|[^/]+\/\d[^/]*\/download|[^/]+\/[^/]+\.crate)$/],
  ["cargo", /^cargo[/ ]/, /^(.*)\/(?:[12]|3\/.|..\/..)\/[\w-]+$/],
  ["go", /^Go-http-client\//, /^((?:\/[^/.]+)*?)\/(?:[^/]+\.[^/]+\/(?:.+\/)?@(?:v\/|latest$)|sumdb\/|lookup\/|tile\/)/],
  [
    "maven",
    /^(?:Apache-Maven|Gradle|Coursier)\//,
    /^(.*?(?:\/maven2(?=\/)|(?=\/(?:com|org|io|net|dev)\/))).*\.(?:pom|jar|module|xml|sha1)$/,
  ],
];

/** A plain rule for one of these would let their hosted tools through. */
const PROVIDERS: [preset: string, host: RegExp][] = [
  ["anthropic", /^api\.anthropic\.com$/],
  ["openai", /^api\.openai\.com$/],
  ["gemini", /^generativelanguage\.googleapis\.com$/],
  ["openrouter", /^openrouter\.ai$/],
  ["bedrock", /^bedrock-runtime\.[\w-]+\.amazonaws\.com$/],
];

interface Asked {
  method: string;
  url: string;
  headers: Header[];
  body?: string;
}

export function offerFor({ method, url, headers, body }: Asked): Offer | undefined {
  const { origin = "", host = "", pathname = "", search = "" } = URL.parse(url) ?? {};
  if (url.length > MAX_TEXT || !baseUrl.safeParse(origin).success) return undefined;
  const read = githubRead(method, host + pathname + search, body);
  if (read) return { change: { use: [{ github: { read: [read] } }] }, what: `reading ${read} at GitHub` };
  const repository = /^(.+)\/info\/refs\?service=git-upload-pack$/.exec(pathname + search)?.[1];
  if (repository && method === "GET") {
    return { change: { allow: fetchRules(origin + repository) }, what: `fetching ${host}${repository}` };
  }
  const provider = PROVIDERS.find(([, name]) => name.test(host))?.[0];
  if (provider && method === "POST") return { change: { use: [provider] }, what: `calls to the models at ${host}` };
  if (!["GET", "HEAD"].includes(method) && !pathname.includes("/-/npm/v1/security/")) return undefined;
  const client = ["user-agent", "accept"].map((name) => headerValue(headers, name)?.slice(0, MAX_TEXT)).join(" ");
  for (const [preset, name, path] of REGISTRY_PATHS) {
    const start = name.test(client) ? path.exec(pathname)?.[1] : undefined;
    if (start === undefined || !baseUrl.safeParse(origin + start).success) continue;
    const registry = registryName(origin + start);
    const what = `installing packages from ${registry}, and any other GET there`;
    return { change: { use: [{ [preset]: { hosts: [registry] } }] }, what, wholeHost: start === "" };
  }
}

const GITHUB_PATH =
  /^(?:(?:codeload\.)?github\.com|api\.github\.com\/repos|raw\.githubusercontent\.com)\/([\w-]+\/\w[\w.-]*?)(?:\.git)?(?:[/?]|$)/;

/** The repository that a request seems to read. Whoever makes the offer tries whether the preset then allows it. */
function githubRead(method: string, target: string, body: string = ""): string | undefined {
  if (method === "GET") return target.endsWith("git-receive-pack") ? undefined : GITHUB_PATH.exec(target)?.[1];
  if (target !== "api.github.com/graphql" || body.includes("mutation")) return undefined;
  const [owner, name] = ["owner", "(?:name|repo)"]
    .map((key) => new RegExp(String.raw`\b${key}"?: ?\\?"(\w[\w.-]{0,99})\\?"`).exec(body)?.[1]);
  return owner && name && `${owner}/${name}`;
}

/** As a person would write it. */
export function registryName(url: string): string {
  return url.replace(/^https:\/\//, "").replace(/\/+$/, "");
}

/** git asks for a repository's refs, and then for its objects. */
export function fetchRules(repository: string): WrittenRule[] {
  return [
    { exact: `${repository}/info/refs?service=git-upload-pack`, methods: ["GET"] },
    { exact: `${repository}/git-upload-pack`, methods: ["POST"] },
  ];
}
