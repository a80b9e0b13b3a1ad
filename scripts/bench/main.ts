/** Measures crabtrap beside other intercepting proxies, in one run. docs/performance.md gives the method. */
import { Argument, Command, InvalidArgumentError, Option } from "commander";
import { cpus, loadavg } from "node:os";
import { join } from "node:path";
import { measure, type Result } from "./measure.ts";
import { startOrigin } from "./origin.ts";
import { startCrabtrap } from "./peers/crabtrap.ts";
import { startMitmproxy } from "./peers/mitmproxy.ts";
import type { StartPeer } from "./peers/peer.ts";
import { startSquid } from "./peers/squid.ts";
import { allowedCores, findProgram, MissingProgram, outputOf } from "./processes.ts";
import { report } from "./report.ts";
import { SCENARIOS } from "./scenarios.ts";

const PEERS: Record<string, StartPeer> = {
  direct: ({ origin }) =>
    Promise.resolve({
      version: "(no proxy)",
      route: { origin, caPem: origin.caPem },
      async [Symbol.asyncDispose]() {},
    }),
  squid: startSquid,
  mitmproxy: startMitmproxy,
  crabtrap: startCrabtrap,
};

const program = new Command("deno task bench")
  .addArgument(new Argument("[scenarios...]", "what to measure (default: all)").choices(Object.keys(SCENARIOS)))
  .addOption(new Option("--peers <names...>", "what to run (default: all)").choices(Object.keys(PEERS)))
  .option("--seconds <count>", "the length of each measurement", parseSeconds, 5)
  .action((scenarios: string[], { peers = Object.keys(PEERS), seconds }) =>
    bench(scenarios.length > 0 ? scenarios : Object.keys(SCENARIOS), peers, seconds)
  );

try {
  await program.parseAsync(Deno.args, { from: "user" });
} catch (error) {
  if (!(error instanceof MissingProgram)) throw error;
  program.error(error.message);
}

function parseSeconds(text: string): number {
  if (Number(text) > 0 && Number(text) <= 600) return Number(text);
  throw new InvalidArgumentError("It must be above 0 and at most 600.");
}

async function bench(scenarios: string[], peers: string[], seconds: number): Promise<void> {
  const taskset = findProgram("taskset");
  const cores = allowedCores();
  if (cores.length < 2) program.error("The benchmark needs two cores: one for the proxy, one for the load.");
  // Far apart in the list, as neighbours can be two threads of one core.
  const [loadCore, core] = [cores[0], cores.at(-1)!];
  console.error(`${cpus()[0].model}, load average ${loadavg()[0].toFixed(2)}, ${seconds} s a measurement`);
  await outputOf([taskset, "--all-tasks", "--cpu-list", "--pid", String(loadCore), String(Deno.pid)]);

  using cleanUp = new DisposableStack();
  const root = Deno.makeTempDirSync({ prefix: "crabtrap-bench-" });
  cleanUp.defer(() => Deno.removeSync(root, { recursive: true }));
  await using origin = await startOrigin(root, loadCore);

  const results: Result[] = [];
  for (const name of new Set(peers)) {
    const folder = join(root, name);
    Deno.mkdirSync(folder);
    try {
      await using peer = await PEERS[name]({ origin, folder, core });
      console.error(`${name} ${peer.version}`);
      results.push(...await measure(name, peer, scenarios, seconds));
    } catch (error) {
      const missing = error instanceof MissingProgram;
      console.error(`${name} ${missing ? "is skipped" : "failed"}:`, missing ? error.message : error);
      if (!missing) Deno.exitCode = 1;
    }
  }
  console.log(report(results));
}
