/** Puts a proxy together, for `serve`, `run` and the tests alike. */
import { LRUCache } from "lru-cache";
import type { ListenOptions } from "node:net";
import { keepPolicies } from "../audit/policy_files.ts";
import { type CertificateAuthority, openAuthority } from "../ca/authority.ts";
import { Keyring } from "../credentials/keyring.ts";
import { placeholderKey, placeholdersOf } from "../credentials/vault.ts";
import { journalFolder } from "../db/location.ts";
import type { Judge } from "../decide/judge/judge.ts";
import { causeOf, UserError } from "../errors.ts";
import { Agents } from "../pipeline/agents.ts";
import { Shares } from "../pipeline/memory.ts";
import { Spools } from "../pipeline/spools.ts";
import { Metrics } from "../pipeline/metrics.ts";
import type { RecordSink, Services } from "../pipeline/services.ts";
import { isLoopback, knownAddresses } from "../policy/addresses.ts";
import { loadPolicies, type Policy } from "../policy/policy.ts";
import { readUrl } from "../request/url.ts";
import { ProxyServer } from "../server/server.ts";
import { Dialler, type Network, SYSTEM_NETWORK } from "../upstream/dial.ts";
import { readParent } from "../upstream/parent.ts";
import { Upstream } from "../upstream/upstream.ts";
import { type AuditLog, openAuditLog } from "./audit_log.ts";
import { openHeavyBodies } from "./bodies.ts";
import { openJobs } from "./jobs.ts";
import { openJudge, parentFor } from "./judge.ts";
import { cannotListen } from "./listen.ts";
import { openPeople, type People } from "./people.ts";
import { loadPoliciesAside } from "./policies.ts";
import type { Settings } from "./settings.ts";

export interface ProxyOptions {
  /** Called at the start, and for each reload. `load` reads files and folders without holding requests up. */
  loadPolicies(load: (paths: string[]) => Policy[] | Promise<Policy[]>): Policy[] | Promise<Policy[]>;
  listen: ListenOptions;
  /** Tells the operator. */
  notice(text: string): void;
  sinks?: RecordSink[];
  retainMs?: number;
  /** Makes all of its requests one new job. */
  job?: { task?: string };
  /** A test's own network, and the services that it scripts. */
  network?: Network;
  scripted?: Partial<Services>;
}

export interface RunningProxy {
  server: ProxyServer;
  authority: CertificateAuthority;
  log: AuditLog;
  judge?: Judge;
  startAlerts: People["startAlerts"];
  port: number;
  /** The id of that one job. */
  job?: string;
  /**
   * Rejects with a `UserError`, and changes nothing, if any policy is bad. Reloads take effect in their order.
   * `load` stands in for reading the files.
   */
  reload(load?: () => Policy[]): Promise<void>;
  /** Puts a reload that has been made into the log of changes, without waiting for the database. */
  logReload(by: string): void;
  placeholders(policy: Policy): Record<string, string>;
  /** Why it takes no requests now, if it takes none. */
  unready(): string | undefined;
  /** Drains the connections, then flushes the audit log. */
  stop(graceMs: number): Promise<void>;
}

export async function startProxy(settings: Settings, options: ProxyOptions): Promise<RunningProxy> {
  const { listen, notice, sinks = [], retainMs, network = SYSTEM_NETWORK } = options;
  const policies = await options.loadPolicies(loadPolicies);
  const parent = settings.upstreamProxy === undefined
    ? undefined
    : readParent(settings.upstreamProxy, settings.upstreamBypass);
  const upstream = new Upstream(new Dialler(network, parent));
  const authority = await openAuthority(settings);
  const exposed = listen.host !== undefined && !isLoopback(listen.host);
  const warn = oncePerMinute(notice);
  const keyring = new Keyring({
    key: placeholderKey(authority),
    home: settings.home,
    parentFor: (url) => parentFor(readUrl(url), settings),
    warn,
  });
  async function agentsOf(policies: Policy[]): Promise<Agents> {
    const agents = new Agents(policies, exposed, keyring);
    await keyring.started();
    return agents;
  }
  const agents = await agentsOf(policies);
  const judge = await openJudge(settings, true);
  const metrics = new Metrics();

  await using starting = new AsyncDisposableStack();
  const people = starting.use(openPeople(settings, authority, warn));
  const log = starting.use(await openAuditLog({ ...settings, retainMs }, warn));
  function logUnder(policies: Policy[]): void {
    keepPolicies(journalFolder(settings), policies, warn);
    log.journal.shared = policies.length > 1;
  }
  logUnder(policies);
  const { jobs, limits } = starting.use(await openJobs(settings, policies, options.job, warn));
  const server = new ProxyServer({
    agents,
    jobs,
    judge,
    upstream,
    approvals: people.approvals,
    limits,
    memory: new Shares(),
    spools: new Spools(settings.home),
    heavyBodies: starting.use(openHeavyBodies(warn)),
    journal: log.journal,
    sinks: [(record) => metrics.count(record), ...sinks],
    metrics,
    warn,
    ...options.scripted,
  }, authority);
  jobs.onChange = () => server.review();
  const port = await server.listen(listen).catch((error) => Promise.reject(cannotListen(listen, "--listen", error)));
  if (parent && knownAddresses(parent.host)?.some((address) => upstream.dialler.own.has(address, parent.port))) {
    throw new UserError("--upstream-proxy names this proxy itself.");
  }
  const running = starting.move();

  async function reload(load?: () => Policy[]): Promise<void> {
    const policies = await options.loadPolicies(load ?? ((paths) => loadPoliciesAside(paths, warn)));
    const agents = await agentsOf(policies);
    await jobs.serve(policies).catch((error) =>
      Promise.reject(new UserError(`Cannot read the jobs: ${causeOf(error)}.`))
    );
    server.reload(agents);
    logUnder(policies);
    // Under `run`, the terminal is the agent's.
    if (!options.job) notice(`Reloaded ${policies.map(({ agent }) => agent).join(", ")}.`);
  }

  let reloaded = Promise.resolve();
  let stopping = false;
  return {
    server,
    authority,
    log,
    judge,
    startAlerts: people.startAlerts,
    port,
    job: jobs.own?.id,
    reload: (load) => reloaded = reloaded.catch(() => {}).then(() => reload(load)),
    logReload: people.logReload,
    unready: () => stopping ? "stopping" : log.journal.failing ? "the journal cannot be written" : server.unready,
    placeholders: (policy) => placeholdersOf(server.services.agents.vaultOf(policy).secrets),
    async stop(graceMs) {
      stopping = true;
      await server.close(graceMs);
      await running.disposeAsync();
    },
  };
}

function oncePerMinute(say: (text: string) => void): (text: string) => void {
  const said = new LRUCache<string, true>({ max: 1000, ttl: 60_000 });
  return (text) => {
    if (said.has(text)) return;
    said.set(text, true);
    say(text);
  };
}
