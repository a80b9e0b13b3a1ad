/** Measures crabtrap alone, against targets. Each check's proxy must answer before and after it, and report no internal error. */
import { Argument, Command } from "commander";
import { openTunnel, requestHead } from "../client.ts";
import { PATHS } from "../origin.ts";
import { type Crabtrap, startCrabtrap, type Variation } from "../peers/crabtrap.ts";
import { table } from "../report.ts";
import { run, setStage } from "../stage.ts";
import { agent } from "./agent.ts";
import { type Check, type Figure, shown } from "./check.ts";
import { connectionLimit, idleTunnels } from "./crowds.ts";
import { decisions, hostileDecisions } from "./decisions.ts";
import { drops } from "./drops.ts";
import { judgedEval } from "./eval.ts";
import { firstByte, firstSeconds } from "./firsts.ts";
import { commands, embedded, idleMemory } from "./footprint.ts";
import { hostile, hostileInARow, largeReload } from "./hostile.ts";
import { jobs } from "./jobs.ts";
import { judge } from "./judge.ts";
import { newHost, prompts } from "./prompts.ts";
import { push, pushText } from "./push.ts";
import { sandbox } from "./sandbox.ts";
import { seals } from "./seals.ts";
import { signing } from "./signing.ts";
import { soak } from "./soak.ts";
import { events, grpc, websocket } from "./streams.ts";
import { clone, install } from "./tools.ts";
import { fastDownload, fastUpload, slowDownload, slowUpload } from "./transfers.ts";

const CHECKS: Record<string, Check> = {
  "slow-download": slowDownload,
  "slow-upload": slowUpload,
  "fast-download": fastDownload,
  "fast-upload": fastUpload,
  push,
  "push-text": pushText,
  "idle-tunnels": idleTunnels,
  "connection-limit": connectionLimit,
  drops,
  hostile,
  "hostile-in-a-row": hostileInARow,
  "large-reload": largeReload,
  jobs,
  judge,
  "judged-eval": judgedEval,
  decisions,
  "hostile-decisions": hostileDecisions,
  prompts,
  signing,
  "new-host": newHost,
  events,
  websocket,
  grpc,
  "first-byte": firstByte,
  "first-seconds": firstSeconds,
  agent,
  install,
  clone,
  commands,
  sandbox,
  embedded,
  "idle-memory": idleMemory,
  seals,
  soak,
};
const USUAL = Object.keys(CHECKS).filter((name) => name !== "soak");

await run(
  new Command("deno task bench:checks")
    .addArgument(new Argument("[checks...]", "what to check (default: all but soak)").choices(Object.keys(CHECKS)))
    .action((names: string[]) => checkAll(names.length > 0 ? names : USUAL)),
);

async function checkAll(names: string[]): Promise<void> {
  await using stage = await setStage();
  const rows = [["Check", "Figure", "Value", "Target", "Result"]];
  for (const check of new Set(names)) {
    await using crabtrap = await startCrabtrap(stage.setting(check), CHECKS[check].variation);
    let others = 0;
    const another = (variation: Variation) => startCrabtrap(stage.setting(`${check}-${others++}`), variation);
    try {
      for await (const { name, value, target } of figuresOf(CHECKS[check](crabtrap, another), crabtrap)) {
        const result = !target ? "" : target.met(value) ? "met" : "MISSED";
        if (result === "MISSED") Deno.exitCode = 1;
        console.error(`${check}: ${name}: ${shown(value)}`);
        rows.push([check, name, shown(value), target?.text ?? "", result]);
      }
    } catch (error) {
      console.error(`${check} failed:`, error, `\ncrabtrap's stderr ends with:\n${crabtrap.proxy.log().slice(-2000)}`);
      rows.push([check, "", "", "", "FAILED"]);
      Deno.exitCode = 1;
    }
  }
  console.log(table(rows));
}

/** Whatever the check, crabtrap must answer before and after it, and meet no internal error. */
async function* figuresOf(figures: AsyncIterable<Figure>, crabtrap: Crabtrap): AsyncIterable<Figure> {
  await ask(crabtrap);
  await crabtrap.settle(1);
  yield* figures;
  await ask(crabtrap);
  const fault = crabtrap.proxy.log().match(/^.*(internal error|uncaught|unhandled|panicked).*(\n.*){0,10}/im);
  if (fault) throw new Error(`crabtrap reported a fault:\n${fault[0]}`);
}

async function ask({ route }: Crabtrap): Promise<void> {
  using tunnel = await openTunnel(route);
  await tunnel.exchange(requestHead(route.origin, PATHS.small));
}
