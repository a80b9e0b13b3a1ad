/** Speaks to the person while `run`'s command has the terminal, and never writes over a screen that it has drawn. */
import { setTimeout as sleep } from "node:timers/promises";
import { outputOf } from "../presets/own_programs.ts";
import { notice, ring } from "./output.ts";

const MAX_HELD = 10;
const NUDGE_EVERY_MS = 10_000;
const FIRST_PAUSE_MS = 250;

const SCREEN = {
  isTerminal: (): boolean => Deno.stderr.isTerminal(),
  isFullScreen,
  ring,
  pause: (ms: number): Promise<void> => sleep(ms, undefined, { ref: false }),
};

export class RunTerminal {
  /** Whether the command is running. */
  #lent = false;
  #held = new Set<string>();
  #said: Promise<void> = Promise.resolve();
  /** The latest nudge, and how many wait for a ring. */
  #latest = "";
  #unrung = 0;
  #nudging = false;

  constructor(private screen: typeof SCREEN = SCREEN) {}

  async lend<T>(command: () => Promise<T>): Promise<T> {
    this.#lent = this.screen.isTerminal();
    try {
      return await command();
    } finally {
      await this.#said;
      this.#lent = false;
      for (const text of this.#held) notice(text);
    }
  }

  /** Under a full-screen command it rings, and the text is printed once that has ended. */
  tell = (text: string): void => {
    if (!this.#lent) return notice(text);
    this.#said = this.#said.then(async () => {
      if (!await this.#isDrawnOn()) return notice(text);
      this.screen.ring(text);
      if (this.#held.add(text).size > MAX_HELD) this.#held.delete(this.#held.values().next().value!);
    });
  };

  /** For what the summary will say anyway. It only rings, and not often: what comes meanwhile shares the next ring. */
  nudge = (text: string): void => {
    this.#latest = text;
    this.#unrung++;
    if (!this.#nudging) this.#keepNudging();
  };

  async #keepNudging(): Promise<void> {
    this.#nudging = true;
    // A command may take the screen only later. Each look starts a process, so the looks grow rarer.
    for (let pause = FIRST_PAUSE_MS; this.#lent && this.#unrung > 0; pause = Math.min(2 * pause, NUDGE_EVERY_MS)) {
      if (await this.#isDrawnOn()) {
        this.screen.ring(this.#latest + (this.#unrung > 1 ? ` (and ${this.#unrung - 1} more)` : ""));
        [this.#unrung, pause] = [0, NUDGE_EVERY_MS];
      }
      await this.screen.pause(pause);
    }
    this.#nudging = false;
  }

  /** Where it cannot be known, ringing is what spoils no screen. The command may end during the look. */
  async #isDrawnOn(): Promise<boolean> {
    return await this.screen.isFullScreen().catch(() => true) && this.#lent;
  }
}

/** A program that draws its own screen turns the terminal's line editing off. */
async function isFullScreen(): Promise<boolean> {
  const modes = await outputOf(["stty", Deno.build.os === "linux" ? "-F" : "-f", "/dev/tty", "-a"]);
  return !modes || modes.includes("-icanon");
}
