/** Speaks to the person while `run`'s command has the terminal, and never writes over a screen that it has drawn. */
import { outputOf } from "../presets/own_programs.ts";
import { shortened } from "../text.ts";
import { notice, printable } from "./output.ts";

const MAX_HELD = 10;
const NUDGE_EVERY_MS = 10_000;

export class RunTerminal {
  /** Whether the command is running. */
  #lent = false;
  #held = new Set<string>();
  #said: Promise<void> = Promise.resolve();
  #nextNudge = 0;

  async lend<T>(command: () => Promise<T>): Promise<T> {
    this.#lent = Deno.stderr.isTerminal();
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
      if (!await isFullScreen()) return notice(text);
      ring(text);
      if (this.#held.add(text).size > MAX_HELD) this.#held.delete(this.#held.values().next().value!);
    });
  };

  /** For what the summary will say anyway. It only rings, and not often. */
  nudge = (text: string): void => {
    if (!this.#lent || performance.now() < this.#nextNudge) return;
    this.#nextNudge = performance.now() + NUDGE_EVERY_MS;
    this.#said = this.#said.then(async () => void (await isFullScreen() && ring(text)));
  };
}

/** A program that draws its own screen turns the terminal's line editing off. */
async function isFullScreen(): Promise<boolean> {
  const modes = await outputOf(["stty", Deno.build.os === "linux" ? "-F" : "-f", "/dev/tty", "-a"]);
  return !modes || modes.includes("-icanon");
}

/** OSC 9 is a desktop notification, in the terminals that have them. Neither it nor the bell moves the cursor. */
function ring(text: string): void {
  const words = printable(shortened(`crabtrap: ${text.replace(/^crabtrap:? /, "")}`, 300));
  Deno.stderr.writeSync(new TextEncoder().encode(`\x1b]9;${words}\x1b\\\x07`));
}
