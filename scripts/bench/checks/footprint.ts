/** What crabtrap costs before any traffic, and without a database server. */
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { openTunnel, requestHead } from "../client.ts";
import { installed } from "../installed.ts";
import { PATHS } from "../origin.ts";
import { CLEAN_ENV, type Crabtrap } from "../peers/crabtrap.ts";
import { outputOf } from "../processes.ts";
import { SCENARIOS } from "../scenarios.ts";
import { atLeast, type Check, medianMs, under } from "./check.ts";
import { residentMb } from "./usage.ts";

const STARTER = join(import.meta.dirname!, "../../../policies/starter.yaml");
const IDLE_MS = 12_000;
/** A proxy starts the embedded database once records have waited for 15 s. */
const EMBEDDED_START_MS = 25_000;
const LOAD_SECONDS = 3;

export const commands: Check = async function* ({ home }) {
  const options = { env: { ...CLEAN_ENV, CRABTRAP_HOME: join(home, "commands") }, clearEnv: true };
  const timed: [string, string[], number][] = [
    ["--help", ["--help"], 150],
    ["check", ["check", "--policy", STARTER], 150],
    ["run -- true", ["run", "--policy", STARTER, "--", "true"], 500],
  ];
  const crabtrap = await installed();
  const times = await medianMs(7, timed.map(([, args]) => () => outputOf([crabtrap, ...args], options)));
  for (const [index, [name, , limit]] of timed.entries()) {
    yield { name: `${name}, ms`, value: times[index], target: under(limit) };
  }
};

export const idleMemory: Check = async function* (crabtrap, another) {
  const idle = ({ proxy }: Crabtrap): Promise<number> => delay(IDLE_MS).then(() => residentMb(proxy));
  // The first start also fills Deno's cache of compiled code.
  await using later = await another({ installed: true });
  using tunnel = await openTunnel(later.route);
  await tunnel.exchange(requestHead(later.route.origin, PATHS.small));
  yield { name: "resident, MB", value: await idle(later), target: under(120) };
  yield { name: "at the first start after an install, MB", value: residentMb(crabtrap.proxy) };
  await loggedRate(crabtrap, 1);
  yield { name: "after a load, MB", value: await idle(crabtrap) };
  await using other = await another({ installed: true, embedded: true });
  await SCENARIOS.requests.load(other.route, 0.1);
  await delay(EMBEDDED_START_MS);
  yield { name: "with the embedded database running in it, MB", value: await idle(other) };
};
idleMemory.variation = { installed: true };

export const embedded: Check = async function* (crabtrap, another) {
  const server = await loggedRate(crabtrap, 1);
  await using other = await another({ embedded: true });
  const own = await loggedRate(other, 0);
  yield { name: "records a second, server", value: server };
  yield { name: "records a second, embedded", value: own };
  yield { name: "ratio", value: own / server, target: atLeast(0.5) };
};

/** The clock runs until every record can be queried, or the journal would hide a slow database. */
async function loggedRate({ route, settle }: Crabtrap, earlier: number): Promise<number> {
  const load = async (seconds: number) => (await SCENARIOS.requests.load(route, seconds)).times.length;
  const warming = earlier + await load(0.5);
  await settle(warming);
  const start = performance.now();
  const requests = await load(LOAD_SECONDS);
  await settle(warming + requests);
  return requests * 1000 / (performance.now() - start);
}
