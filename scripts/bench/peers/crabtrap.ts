/** The real command with 200 rules, logging to a Postgres server that shares its core. */
import { join } from "node:path";
import postgres from "postgres";
import config from "../../../deno.json" with { type: "json" };
import { openAuditReader } from "../../../src/audit/reader.ts";
import { installed } from "../installed.ts";
import { type Origin, PATHS } from "../origin.ts";
import { eventually, findProgram, freePort, outputOf, type Server, startServer, unprivileged } from "../processes.ts";
import type { Peer, Setting } from "./peer.ts";

const ROOT = join(import.meta.dirname!, "..", "..", "..");
/** As the start task and the binary have them. */
const V8_FLAGS = config.tasks.start.match(/--v8-flags=\S+/)![0];
const RULES = 200;

export const DENO_RUN = [Deno.execPath(), "run", "-A", V8_FLAGS, "--config", join(ROOT, "deno.json")];
export const CRABTRAP = [...DENO_RUN, join(ROOT, "main.ts")];
/** The developer's own judge or CA must not take part. */
export const CLEAN_ENV = Object.fromEntries(
  Object.entries(Deno.env.toObject()).filter(([name]) => !name.startsWith("CRABTRAP_")),
);

export interface Crabtrap extends Required<Peer> {
  /** The process of `serve`, without Postgres. */
  proxy: Server;
  home: string;
  databaseUrl?: string;
}

/** How a crabtrap differs from the one that is compared with the peers. */
export interface Variation {
  /** More keys for its policy. */
  policy?: object;
  /** The policy of a second agent, given its origin. */
  other?(origin: Origin): object;
  env?: Record<string, string>;
  /** More hosts, each with its port, where everything is allowed. */
  places?: string[];
  /** What clients log in with. */
  token?: string;
  /** It logs to the embedded database, and not to a server. */
  embedded?: boolean;
  /** It is the installed command, and not the sources. */
  installed?: boolean;
}

export async function startCrabtrap({ origin, folder, core }: Setting, variation: Variation = {}): Promise<Crabtrap> {
  await using starting = new AsyncDisposableStack();
  const database = variation.embedded ? undefined : starting.use(await startPostgres(join(folder, "postgres"), core));
  const [port, adminPort, home] = [freePort(), freePort(), join(folder, "home")];
  Deno.writeTextFileSync(
    join(folder, "bench.yaml"),
    JSON.stringify({ ...policyFor(origin, variation.places), ...variation.policy }),
  );
  if (variation.other) Deno.writeTextFileSync(join(folder, "other.yaml"), JSON.stringify(variation.other(origin)));
  Deno.writeTextFileSync(join(folder, "origin-ca.pem"), origin.caPem);
  const command = [
    ...[...variation.installed ? [await installed()] : CRABTRAP, "serve"],
    ...["--policy", ".", "--listen", `127.0.0.1:${port}`, "--upstream-ca", "origin-ca.pem"],
    ...["--admin", `127.0.0.1:${adminPort}`, "--home", home, ...database ? ["--database-url", database.url] : []],
  ];
  const proxy = starting.use(
    await startServer(command, { core, port, cwd: folder, env: { ...CLEAN_ENV, ...variation.env }, clearEnv: true }),
  );
  const sql = database && starting.adopt(postgres(database.url, { max: 1 }), (sql) => sql.end());
  const caPem = Deno.readTextFileSync(join(home, "ca.pem"));
  const running = starting.move();
  return {
    version: `${config.version} on Deno ${Deno.version.deno}`,
    proxy,
    home,
    databaseUrl: database?.url,
    route: { origin, proxyPort: port, caPem, token: variation.token },
    cpuMicros: () => proxy.cpuMicros() + (database?.cpuMicros() ?? 0),
    async settle(requests) {
      if (sql) return await awaitRecords(sql, requests);
      await using reader = await openAuditReader({ home }, console.error);
      return await awaitRecords(reader.sql, requests);
    },
    [Symbol.asyncDispose]: () => running.disposeAsync(),
  };
}

/** Half of the rules are on the origin's own host, so that looking up the host does not settle the match. */
function policyFor({ host, port }: Origin, places: string[] = []): object {
  const rule = (index: number): object => {
    const base = index % 2 ? `https://${host}:${port}` : `https://api${index}.example.com`;
    return [
      { exact: `${base}/v1/status${index}` },
      { prefix: `${base}/v1/projects${index}`, methods: ["GET", "POST"] },
      { glob: `${base}/v1/*/items${index}/{id}/**` },
    ][index % 3];
  };
  const rules = Array.from({ length: RULES - 3 }, (_, index) => rule(index));
  return {
    deny: rules.slice(0, RULES / 4),
    allow: [
      ...rules.slice(RULES / 4),
      { prefix: `https://${host}:${port}/v1`, methods: ["GET", "POST"] },
      { exact: `https://${host}:${port}${PATHS.prompt}`, methods: ["POST"], leaks: "mask" },
      { exact: `https://${host}:${port}${PATHS.heldPrompt}`, when: { hosted: "none" }, leaks: "mask" },
      ...places.map((place) => ({ glob: `https://${place}/**` })),
    ],
    private: [`${host}:${port}`, ...places],
  };
}

async function startPostgres(folder: string, core: number): Promise<Server & { url: string }> {
  const [port, user] = [freePort(), unprivileged(folder)];
  const init = [findProgram("initdb"), "--no-sync", "--auth=trust", "-U", "bench", "-E", "UTF8", "--locale=C", "data"];
  await outputOf(init, user);
  const command = [findProgram("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", String(port), "-k", folder];
  const server = await startServer(command, { core, port, stopSignal: "SIGINT", ...user });
  const url = `postgres://bench@127.0.0.1:${port}/postgres`;
  await eventually(() => outputOf([findProgram("pg_isready"), "-d", url]).then(() => true, () => false));
  return { ...server, url };
}

async function awaitRecords(sql: postgres.Sql, requests: number): Promise<string> {
  const start = performance.now();
  const count = async (): Promise<number> => (await sql`select count(*)::int from crabtrap.records`)[0].count;
  let records = await count();
  const backlog = requests - records;
  await eventually(async () => (records = await count()) >= requests);
  if (records !== requests) throw new Error(`The audit log has ${records} records for ${requests} requests.`);
  const seconds = ((performance.now() - start) / 1000).toFixed(1);
  return `${records} records for ${requests} requests so far; a backlog of ${backlog} was loaded in ${seconds} s`;
}
