/** Finds the presets that fit the traffic. Real traffic rarely repeats a URL, but it keeps to its repositories and registries. */
import { parsePolicy, type Policy } from "../policy/policy.ts";
import { use } from "../policy/schema/use.ts";
import { offerFor } from "../presets/offer.ts";
import type { Operation } from "../request/operation.ts";
import type { Url } from "../request/url.ts";
import type { Traffic, TrafficRecord } from "../traffic/traffic.ts";
import { isAgent, MIN_SIGNS, signsOfAgent } from "./agents.ts";
import { isKeptOut, isRuled, rulesMatching, wasAllowed, wasUnwanted } from "./past.ts";
import { type Shape, shapeOf } from "./shape.ts";
import { Shortlist } from "./shortlist.ts";
import { FORGE } from "./vocabulary.ts";

const MAX_PLACES = 5000;
/** Each brings dozens of rules. */
const MAX_FITS = 100;
const MAX_NAMES = 200;
const MIN_PACKAGE_URLS = 3;

/** An agent, a repository, a registry or an MCP server, with the allowed requests that went to it. */
export interface Fit {
  preset: string;
  place: string;
  url: Url;
  count: number;
  writes: number;
  /** The signs of the agent, the branches that were pushed to, the packages' paths, or the tools that were called. */
  names: Set<string>;
  /** An MCP client has opened a session there. */
  opened?: boolean;
}

type Claim = Pick<Fit, "preset" | "place" | "opened"> & { names?: string[] };

const REPOSITORY =
  /^(?:api\.github\.com\/repos|(?:codeload\.)?github\.com|raw\.githubusercontent\.com)\/([\w-]+\/[\w.-]+?)(?:\.git)?(?:\/|$)/;
/** On the web site, most paths of two segments are no repository. */
const FROM_THE_SITE = /^\/[^/]+\/[^/]+\/(?:info\/|git-\w+-pack$|archive\/|raw\/|releases\/)/;

function claimOf(record: TrafficRecord, { url, operation }: Shape): Claim | undefined {
  const repository = REPOSITORY.exec(url.host + url.path)?.[1];
  if (repository) {
    return url.host !== "github.com" || FROM_THE_SITE.test(url.path)
      ? { preset: "github", place: repository, names: branchesOf(operation) }
      : undefined;
  }
  const call = operation?.call && operation.when?.json as Record<string, unknown> | undefined;
  if (call && url.query === "") {
    const opened = ["initialize", "server/discover"].includes(`${call.method}`);
    return {
      preset: "mcp",
      place: url.origin + url.path,
      opened,
      names: [call["params.name"] ?? []].flat().filter(Boolean) as string[],
    };
  }
  const [preset] = Object.keys(offerFor(record)?.change.use?.[0] ?? {});
  return preset && !FORGE.test(url.host)
    ? { preset, place: url.origin.replace("https://", ""), names: [url.path] }
    : undefined;
}

/** Of a push that only creates or advances branches under a prefix, such as `agent/*` for `agent/fix`. */
function branchesOf(operation?: Operation): string[] {
  const { refs = [], ...more } = (operation?.when?.git ?? {}) as { refs?: string[] };
  const prefixes = refs.map((ref) => /^refs\/heads\/([\w-]+)\/./.exec(ref)?.[1]);
  return Object.keys(more).length > 0 || prefixes.includes(undefined) ? [] : prefixes.map((prefix) => `${prefix}/*`);
}

const keyOf = ({ preset, place }: Pick<Fit, "preset" | "place">): string => `${preset} ${place}`;

export async function fittingPresets(traffic: Pick<Traffic, "pages">, base?: Policy): Promise<Fit[]> {
  const places = new Map<string, Fit>();
  /** For each origin, the requests that show it to be no registry. */
  const others = new Map<string, number>();
  const unwanted = new Shortlist(traffic, base);
  for await (const page of traffic.pages("full")) {
    for (const record of page) {
      if (wasUnwanted(record)) unwanted.add(record);
      const shape = wasAllowed(record) && !await isRuled(record, base) && shapeOf(record);
      if (!shape || places.size + others.size >= MAX_PLACES) continue;
      const { url, method, kind } = shape;
      const claim = claimOf(record, shape);
      const writesByGet = method === "GET" && kind === "write" && url.query !== "";
      if (!claim || writesByGet) others.set(url.origin, (others.get(url.origin) ?? 0) + (writesByGet ? Infinity : 1));
      if (claim) add(places, claim, shape);
      const agent = signsOfAgent(record, url);
      if (agent && !base?.presets.includes(agent.preset)) {
        add(places, { preset: agent.preset, place: "", names: agent.signs }, shape);
      }
    }
  }
  const all = [...places.values()].sort((a, b) => b.count - a.count);
  const owners = new Set(all.filter((fit) => fit.preset === "github" && fit.count > 1).map(ownerOf));
  const fits = all.filter((fit) =>
    isEnough(fit, owners, others.get(fit.url.origin) ?? 0) && use.safeParse(entryOf([fit])).success
  )
    .slice(0, MAX_FITS);
  return fits.length > 0 ? await uncontested(fits, unwanted, base) : fits;
}

function add(places: Map<string, Fit>, claim: Claim, { url, method, kind }: Shape): void {
  const { preset, place, opened, names = [] } = claim;
  const fit = places.getOrInsert(keyOf(claim), { preset, place, url, count: 0, writes: 0, names: new Set() });
  fit.count++;
  fit.opened ||= opened;
  if (kind === "write" && (preset === "mcp" ? names.length > 0 : method !== "GET")) fit.writes++;
  for (const name of names) if (fit.names.size < MAX_NAMES) fit.names.add(name);
}

const ownerOf = ({ place }: Fit): string => place.split("/")[0];

/** `owners` have a repository that was used more than once. `others` are the requests to its origin that do not fit. */
function isEnough(fit: Fit, owners: Set<string>, others: number): boolean {
  const { preset, count, writes, names, opened } = fit;
  if (isAgent(preset)) return names.size >= MIN_SIGNS;
  if (preset === "github") return count > writes && owners.has(ownerOf(fit));
  // The preset would hide the tools that write, which the judge is to decide.
  if (preset === "mcp") return Boolean(opened) && writes === 0 && names.size > 0;
  return names.size >= MIN_PACKAGE_URLS && count > others;
}

/** A preset must not let in what was kept out. */
async function uncontested(fits: Fit[], unwanted: Shortlist, base?: Policy): Promise<Fit[]> {
  const policy = policyUsing(fits);
  const [known, barred] = [new Set(fits.map(keyOf)), new Set<string | undefined>()];
  for await (const page of unwanted.pages()) {
    for (const record of page.filter(wasUnwanted)) {
      const [rule] = await rulesMatching(policy, record) ?? [];
      if (rule?.action !== "allow" || await isKeptOut(record, base)) continue;
      const shape = shapeOf(record);
      const claim = shape && claimOf(record, shape);
      barred.add(claim && known.has(keyOf(claim)) ? keyOf(claim) : rule.source);
    }
  }
  return fits.filter((fit) => !barred.has(keyOf(fit)) && !barred.has(fit.preset));
}

/** The fits that share an entry of `use`. Repositories do if they have the same branches to push to. */
export function grouped(fits: Fit[]): Fit[][] {
  const entryKey = ({ preset, place, names }: Fit): string =>
    `${preset} ${preset === "mcp" ? place : preset === "github" ? [...names].sort() : ""}`;
  return [...Map.groupBy(fits, entryKey).values()];
}

export function entryOf(fits: Fit[]): string | object {
  const [{ preset, place }] = fits;
  const [places, names] = [fits.map(({ place }) => place).sort(), [...fits[0].names].sort()];
  if (isAgent(preset)) return preset;
  if (preset === "mcp") return { mcp: { url: place, tools: names } };
  if (preset === "github") return { github: names.length > 0 ? { write: places, branches: names } : { read: places } };
  return { [preset]: { hosts: places } };
}

export function policyUsing(fits: Fit[]): Policy {
  return parsePolicy(JSON.stringify({ use: grouped(fits).map(entryOf) }), "the draft");
}
