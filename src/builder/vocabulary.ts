/** What the names in a URL tell, where counting cannot. */
import { isAddress, isMachineService, isPrivate, knownAddresses } from "../policy/addresses.ts";
import { isIdentifier } from "../request/endpoint.ts";
import type { Operation } from "../request/operation.ts";
import type { Url } from "../request/url.ts";
import { namesWrite } from "../request/verbs.ts";

/** Some APIs take any call as a GET, and name it in the path, or by a name or a value in the query. */
export function onlyReads(method: string, { path }: Url, queryNames: string[], operation?: Operation): boolean {
  if (operation?.reads === false) return false;
  // git fetches with a POST.
  if (method === "POST") return operation?.call ?? path.endsWith("/git-upload-pack");
  const last = path.split("/").findLast((segment) => segment !== "" && !isIdentifier(segment)) ?? "";
  return ["GET", "HEAD", "OPTIONS"].includes(method) && !namesWrite(last.replace(/\.(?:json|xml|php|aspx?)$/, "")) &&
    !queryNames.some(namesWrite);
}

/** A registry has packages that are called `send` and `destroy`. */
export function mayNamePackage({ path }: Url): boolean {
  return /^(?:\/(?:@[^/]+|simple|pypi))?\/[^/A-Z]+\/?$/.test(path);
}

const OWNERS =
  /^(?:repos|repositories|orgs|organizations|owners|accounts|tenants|workspaces|projects|groups|teams|namespaces|buckets)$/i;
export const FORGE = /^(?:(?:codeload\.)?github\.com|raw\.githubusercontent\.com|gitlab\.com|bitbucket\.org)$/;

/** Whether a segment says whose resource this is. A wildcard there would let in everybody's. */
export function namesOwner(host: string, segments: string[], at: number): boolean {
  return (at < 2 && FORGE.test(host)) || OWNERS.test(segments[at - 1] ?? "") ||
    (segments[at - 1] === "users" && !/\d/.test(segments[at])) || /^repos(?:itories)?$/.test(segments[at - 2] ?? "") ||
    segments[at].endsWith(".git") || Boolean(segments[at + 1]?.endsWith(".git"));
}

/** Without DNS. Link-local addresses serve a cloud machine's credentials, so only a person may list them. */
export function needsPrivate(host: string): boolean {
  if (/^metadata(?:\.|$)/.test(host) || knownAddresses(host)?.some(isMachineService)) return false;
  return knownAddresses(host)?.some(isPrivate) ??
    (!isAddress(host) && /^[^.]+$|\.(?:internal|local|lan|corp|svc|home\.arpa)$/.test(host));
}
