/** Puts a proxy together from the settings, for `serve` and `run`. */
import { LRUCache } from "lru-cache";
import type { ListenOptions } from "node:net";
import { type AuditLog, openAuditLog } from "./audit_log.ts";
import { type Authority, openAuthority } from "../ca/authority.ts";
import { causeOf, UserError } from "../errors.ts";
import { knownAddresses } from "../policy/addresses.ts";
import type { Policy } from "../policy/policy.ts";
import { Agents } from "../pipeline/agents.ts";
import type { Services } from "../pipeline/exchange.ts";
import { Meter } from "../pipeline/meter.ts";
import { ProxyServer } from "../server/server.ts";
import { RateLimit } from "../rate_limit.ts";
import { spellAuthority } from "../request/url.ts";
import { placeholderKey, placeholdersOf } from "../credentials/vault.ts";
import { Dialler, SYSTEM_NETWORK } from "../upstream/dial.ts";
import { readParent } from "../upstream/parent.ts";
import { Upstream } from "../upstream/upstream.ts";
import { openJudge } from "./judge.ts";
import { notice } from "../cli/output.ts";
import { openPeople, type People } from "./people.ts";
import type { Settings } from "../cli/settings.ts";

export interface RunningProxy {
  server: ProxyServer;
  authority: Authority;
  log: AuditLog;
  startAlerts: People["startAlerts"];
  port: number;
  /** Throws a `UserError`, and changes nothing, if any policy is bad. */
  reload(): void;
  placeholders(policy: Policy): Record<string, string>;
  /** Why it takes no requests now, if it takes none. */
  unready(): string | undefined;
  /** Drains the connections, then flushes the audit log. */
  stop(graceMs: number): Promise<void>;
}

export async function startProxy(
  settings: Settings & { retainMs?: number },
  loadPolicies: () => { policies: Policy[]; exposed: boolean },
  listen: ListenOptions,
  announce?: Services["announce"],
): Promise<RunningProxy> {
  const given = loadPolicies();
  const parent = settings.upstreamProxy === undefined
    ? undefined
    : readParent(settings.upstreamProxy, settings.upstreamBypass);
  const upstream = new Upstream(new Dialler(SYSTEM_NETWORK, parent));
  const authority = await openAuthority(settings);
  const agentsOf = ({ policies, exposed }: typeof given): Agents =>
    new Agents(policies, exposed, placeholderKey(authority));
  const agents = agentsOf(given);
  const judge = await openJudge(settings, true);
  const warn = oncePerMinute(notice);
  const people = openPeople(settings, authority, warn);
  const log = await openAuditLog(settings, warn);
  const server = new ProxyServer(
    {
      agents,
      judge,
      upstream,
      approvals: people.approvals,
      counters: new RateLimit(),
      meter: new Meter(),
      log,
      announce,
      warn,
    },
    authority,
  );
  const port = await server.listen(listen).catch(async (error) => {
    await log.close();
    throw cannotListen(listen, "--listen", error);
  });
  if (parent && knownAddresses(parent.host)?.some((address) => upstream.dialler.own.has(address, parent.port))) {
    await log.close();
    throw new UserError("--upstream-proxy names this proxy itself.");
  }
  let stopping = false;
  return {
    server,
    authority,
    log,
    startAlerts: people.startAlerts,
    port,
    reload() {
      server.reload(agentsOf(loadPolicies()));
      notice(`Reloaded ${server.services.agents.policies.map(({ agent }) => agent).join(", ")}.`);
    },
    unready: () => stopping ? "stopping" : log.failing ? "the journal cannot be written" : undefined,
    placeholders: (policy) => placeholdersOf(agents.vaultOf(policy).secrets),
    async stop(graceMs) {
      stopping = true;
      await server.close(graceMs);
      await log.close();
      await people[Symbol.asyncDispose]();
    },
  };
}

const LISTEN_CAUSES: Record<string, string> = {
  EADDRINUSE: "the port is in use",
  EADDRNOTAVAIL: "this machine has no such address",
  EACCES: "the port needs more rights",
};

export function cannotListen({ host, port }: ListenOptions, flag: string, error: Error & { code?: string }): UserError {
  const cause = LISTEN_CAUSES[error.code ?? ""] ?? causeOf(error);
  return new UserError(`Cannot listen on ${spellAuthority(host ?? "", port)}: ${cause}. Choose another with ${flag}.`);
}

function oncePerMinute(say: (text: string) => void): (text: string) => void {
  const said = new LRUCache<string, true>({ max: 1000, ttl: 60_000 });
  return (text) => {
    if (said.has(text)) return;
    said.set(text, true);
    say(text);
  };
}
