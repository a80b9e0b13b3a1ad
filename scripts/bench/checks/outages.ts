/** Takes a benchmark's Postgres away, and brings it back. */
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { allowedCores, findProgram, type Server, startServer } from "../processes.ts";

export class Outages implements AsyncDisposable {
  readonly url: string;
  #folder: string;
  #port: number;
  #restarted?: Server;

  /** `home` is that of the crabtrap whose database it is. */
  constructor(home: string) {
    this.#folder = join(home, "..", "postgres");
    this.#port = this.#started().port;
    this.url = `postgres://bench@127.0.0.1:${this.#port}/postgres`;
  }

  /** It stops as in a crash, and refuses connections meanwhile. */
  async crash(ms: number): Promise<void> {
    Deno.kill(this.#started().pid, "SIGQUIT");
    await delay(ms);
    const { uid, gid } = Deno.statSync(this.#folder);
    const command = [
      findProgram("postgres"),
      "-D",
      "data",
      "-h",
      "127.0.0.1",
      "-p",
      `${this.#port}`,
      "-k",
      this.#folder,
    ];
    const owner = { cwd: this.#folder, ...Deno.uid() === 0 && { uid: uid!, gid: gid! } };
    this.#restarted = await startServer(command, {
      core: allowedCores()[0],
      port: this.#port,
      stopSignal: "SIGINT",
      ...owner,
    });
  }

  /** Its connections stay open, and say nothing. */
  async freeze(ms: number): Promise<void> {
    const { pid } = this.#started();
    Deno.kill(pid, "SIGSTOP");
    const children = Deno.readTextFileSync(`/proc/${pid}/task/${pid}/children`).match(/\d+/g)!.map(Number);
    for (const child of children) Deno.kill(child, "SIGSTOP");
    await delay(ms);
    for (const each of [...children, pid]) Deno.kill(each, "SIGCONT");
  }

  #started(): { pid: number; port: number } {
    const [pid, , , port] = Deno.readTextFileSync(join(this.#folder, "data", "postmaster.pid")).split("\n").map(Number);
    return { pid, port };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#restarted?.[Symbol.asyncDispose]();
  }
}
