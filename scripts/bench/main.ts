/** Measures crabtrap beside other intercepting proxies, in one run. docs/performance.md gives the method. */
import { Argument, Command, InvalidArgumentError, Option } from "commander";
import { measure, type Result } from "./measure.ts";
import { startCrabtrap } from "./peers/crabtrap.ts";
import { startMitmproxy } from "./peers/mitmproxy.ts";
import type { StartPeer } from "./peers/peer.ts";
import { startRelay } from "./peers/relay.ts";
import { startSquid } from "./peers/squid.ts";
import { MissingProgram } from "./processes.ts";
import { report } from "./report.ts";
import { SCENARIOS } from "./scenarios.ts";
import { run, setStage } from "./stage.ts";

const PEERS: Record<string, StartPeer> = {
  direct: ({ origin }) =>
    Promise.resolve({
      version: "(no proxy)",
      route: { origin, caPem: origin.caPem },
      async [Symbol.asyncDispose]() {},
    }),
  squid: (setting) => startSquid(setting, false),
  "squid-peek": (setting) => startSquid(setting, true),
  mitmproxy: startMitmproxy,
  relay: startRelay,
  crabtrap: startCrabtrap,
};

const program = new Command("deno task bench")
  .addArgument(new Argument("[scenarios...]", "what to measure (default: all)").choices(Object.keys(SCENARIOS)))
  .addOption(new Option("--peers <names...>", "what to run (default: all)").choices(Object.keys(PEERS)))
  .option("--seconds <count>", "the length of each measurement", parseSeconds, 5)
  .option("--rounds <count>", "how often the peers take turns; medians are reported", parseRounds, 1)
  .action((scenarios: string[], { peers = Object.keys(PEERS), seconds, rounds }) =>
    bench(scenarios.length > 0 ? scenarios : Object.keys(SCENARIOS), peers, seconds, rounds)
  );

await run(program);

function parseSeconds(text: string): number {
  if (Number(text) > 0 && Number(text) <= 600) return Number(text);
  throw new InvalidArgumentError("It must be above 0 and at most 600.");
}

function parseRounds(text: string): number {
  if (/^[1-9]$/.test(text)) return Number(text);
  throw new InvalidArgumentError("It must be from 1 to 9.");
}

async function bench(scenarios: string[], peers: string[], seconds: number, rounds: number): Promise<void> {
  await using stage = await setStage();
  const results: Result[] = [];
  for (const [index, name] of Array<string[]>(rounds).fill([...new Set(peers)]).flat().entries()) {
    try {
      await using peer = await PEERS[name](stage.setting(`${name}-${index}`));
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
