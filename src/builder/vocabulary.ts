/** What the names in a URL tell, where counting cannot. */
import { isAddress, isMachineService, isPrivate, knownAddresses } from "../policy/addresses.ts";
import { isIdentifier } from "../request/endpoint.ts";
import type { Operation } from "../request/operation.ts";
import type { Url } from "../request/url.ts";
import { namesWrite } from "../request/verbs.ts";

/** Verbs that order an action where they end a path. In a query many are plain options, such as `retry` or `stop`. */
const COMMANDS = "abort buildWith decline deprovision dismiss evict flush invalidate logoff pause poweroff prune " +
  "rebuild redeploy regenerate reindex reload reopen rerun resend retry revert rollback signout stop suspend " +
  "unarchive unassign undelete unfollow uninstall unstar withdraw";
const COMMAND = new RegExp(`^(?:${COMMANDS.replaceAll(" ", "|")})(?:$|[A-Z])`);

/** Some APIs take any call as a GET, and name it in the path, or by a name or a value in the query. */
export function onlyReads(method: string, { path }: Url, queryNames: string[], operation?: Operation): boolean {
  if (operation?.reads === false) return false;
  // git fetches with a POST.
  if (method === "POST") return operation?.call ?? path.endsWith("/git-upload-pack");
  const last = path.split("/").findLast((segment) => segment !== "" && !isIdentifier(segment)) ?? "";
  const name = last.replace(/\.(?:json|xml|php|aspx?|do)$/, "").replace(/^./, (first) => first.toLowerCase());
  return ["GET", "HEAD", "OPTIONS"].includes(method) && !namesWrite(name) && !COMMAND.test(name) &&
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
