/** Knows the requests that are one step of many: allowing only that one would just bring the next denial. */
import { type Header, headerValue } from "../http/message.ts";
import type { PolicyChange, WrittenRule } from "../policy/change.ts";
import { baseUrl } from "./parameters.ts";

export interface Offer {
  change: PolicyChange;
  /** Such as "installing packages from registry.example.com". */
  what: string;
}

/** A package manager by its name, and by the paths that it asks a registry for. It may fetch other URLs too. */
const MANAGERS: [preset: string, client: RegExp, path: RegExp][] = [
  ["npm", /^(?:npm|pnpm|yarn|Bun)\//, /\.tgz$|\/-\/npm\/v1\/security\//],
  ["pip", /^(?:pip|uv|poetry|pdm)\//, /\/$|\.(?:whl|metadata|tar\.gz)$/],
  ["cargo", /^cargo[/ ]/, /(?<!\/info\/refs|\/git-upload-pack)$/],
  ["go", /^Go-http-client\//, /\/@(?:v\/|latest$)|^\/(?:sumdb|lookup|tile)\//],
  ["maven", /^(?:Apache-Maven|Gradle|Coursier)\//, /\.(?:pom|jar|module|xml|sha1)$/],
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
  if (!baseUrl.safeParse(origin).success) return undefined;
  const read = githubRead(method, host + pathname + search, body);
  if (read) return { change: { use: [{ github: { read: [read] } }] }, what: `reading ${read} at GitHub` };
  const repository = /^(.+)\/info\/refs\?service=git-upload-pack$/.exec(pathname + search)?.[1];
  if (repository && method === "GET") {
    return { change: { allow: fetchRules(origin + repository) }, what: `fetching ${host}${repository}` };
  }
  const provider = PROVIDERS.find(([, name]) => name.test(host))?.[0];
  if (provider && method === "POST") return { change: { use: [provider] }, what: `calls to the models at ${host}` };
  const [client, accept] = ["user-agent", "accept"].map((name) => headerValue(headers, name) ?? "");
  const [preset] =
    MANAGERS.find(([preset, name, path]) =>
      name.test(client) && (path.test(pathname) || (preset === "npm" && asksForPackage(client, accept)))
    ) ?? [];
  if (!preset || !(["GET", "HEAD"].includes(method) || pathname.includes("/-/npm/v1/security/"))) return undefined;
  return {
    change: { use: [{ [preset]: { hosts: [registryName(origin)] } }] },
    what: `installing packages from ${host}`,
  };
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

/** A program that runs on Bun has Bun's name too. */
function asksForPackage(client: string, accept: string): boolean {
  return accept.includes("application/vnd.npm.install") || (!client.startsWith("Bun/") && accept.includes("json"));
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
