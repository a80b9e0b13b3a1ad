/** What every run starts with: a core for the load, another for the proxy, a temporary folder and the origin. */
import type { Command } from "commander";
import { cpus, loadavg } from "node:os";
import { join } from "node:path";
import { startOrigin } from "./origin.ts";
import type { Setting } from "./peers/peer.ts";
import { allowedCores, findProgram, MissingProgram, outputOf } from "./processes.ts";

export interface Stage extends AsyncDisposable {
  /** The setting for one proxy, with a folder of this name. */
  setting(name: string): Setting;
}

class TooFewCores extends Error {}

/** Runs a command line, and says plainly what the machine lacks. */
export async function run(program: Command): Promise<void> {
  try {
    await program.parseAsync(Deno.args, { from: "user" });
  } catch (error) {
    if (!(error instanceof MissingProgram || error instanceof TooFewCores)) throw error;
    program.error(error.message);
  }
}

export async function setStage(): Promise<Stage> {
  const taskset = findProgram("taskset");
  const cores = allowedCores();
  if (cores.length < 2) throw new TooFewCores("The benchmark needs two cores: one for the proxy, one for the load.");
  // Far apart in the list, as neighbours can be two threads of one core.
  const [loadCore, core] = [cores[0], cores.at(-1)!];
  console.error(`${cpus()[0].model}, load average ${loadavg()[0].toFixed(2)}`);
  await outputOf([taskset, "--all-tasks", "--cpu-list", "--pid", String(loadCore), String(Deno.pid)]);

  await using starting = new AsyncDisposableStack();
  const root = Deno.makeTempDirSync({ prefix: "crabtrap-bench-" });
  starting.defer(() => Deno.removeSync(root, { recursive: true }));
  const origin = starting.use(await startOrigin(root, loadCore));
  const running = starting.move();
  return {
    setting(name) {
      const folder = join(root, name);
      Deno.mkdirSync(folder);
      return { origin, folder, core };
    },
    [Symbol.asyncDispose]: () => running.disposeAsync(),
  };
}
