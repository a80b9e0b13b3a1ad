/** Runs the real command in a temporary folder, and shows each command line as it does so. */
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { UserError } from "../../src/errors.ts";

const ROOT = join(import.meta.dirname!, "..", "..");
const CRABTRAP = ["run", "-A", "--config", join(ROOT, "deno.json"), join(ROOT, "main.ts")];

export const show = (text: string): void => console.log(text.trimEnd().replace(/^(?=.)/gm, "    "));

export class Workspace implements AsyncDisposable {
  readonly path = Deno.makeTempDirSync({ prefix: "crabtrap-demo-" });
  readonly #children: { child: ChildProcessWithoutNullStreams; closed: Promise<unknown[]> }[] = [];

  /** Runs a command to its end. Exit code 1 is an answer, not a failure. */
  async run(line: string): Promise<void> {
    const { child, closed } = this.#start(line);
    for (const input of [child.stdout, child.stderr]) createInterface({ input }).on("line", show);
    const [code] = await closed;
    if (code !== 0 && code !== 1) throw new UserError(`crabtrap ${line} did not finish.`);
  }

  /** Returns its token. */
  async newJob(agent: string, task: string): Promise<string> {
    const { child } = this.#start(`jobs new --agent ${agent} --task "${task}" --format json`);
    return (await json(child.stdout) as { token: string }).token;
  }

  /** Starts `serve` on free ports, and waits until it listens. */
  serve(policy: string): Promise<{ proxy: string; dashboard: string }> {
    const { child, closed } = this.#start(`serve --policy ${policy} --listen 127.0.0.1:0 --admin 127.0.0.1:0`);
    return new Promise((resolve, reject) => {
      let dashboard = "";
      createInterface({ input: child.stderr }).on("line", (line) => {
        const [, label, url] = /^(Dashboard:|Listening on) ([^\s;]+)/.exec(line) ?? [];
        if (label === "Dashboard:") dashboard = url;
        else if (label) resolve({ proxy: url, dashboard });
        else show(line);
      });
      closed.then(() => reject(new UserError("The proxy did not start.")));
    });
  }

  #start(line: string) {
    console.log(`  $ crabtrap ${line}`);
    // Only the judge's settings pass: the user's own database, CA and webhook are no part of a demo.
    const kept = Object.entries(Deno.env.toObject()).filter(([name]) => !/^CRABTRAP_(?!LLM_|JUDGE_)/.test(name));
    const env = { ...Object.fromEntries(kept), CRABTRAP_HOME: join(this.path, "home") };
    const child = spawn(Deno.execPath(), [...CRABTRAP, ...line.match(/(?<= ")[^"]*|[^ "]+/g)!], {
      cwd: this.path,
      env,
    });
    const started = { child, closed: once(child, "close") };
    this.#children.push(started);
    return started;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    // Nothing in the folder is kept, so there is nothing to flush.
    for (const { child } of this.#children) child.kill("SIGKILL");
    await Promise.all(this.#children.map(({ closed }) => closed));
    await Deno.remove(this.path, { recursive: true });
  }
}
