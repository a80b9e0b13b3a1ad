/** What `run` says of its command's requests once that has ended. */
import type { Announcement } from "../audit/record.ts";
import { shortened } from "../text.ts";

const MAX_DENIALS_SHOWN = 5;

export class RunSummary {
  #allowed = 0;
  #denied = 0;
  #denials = new Set<string>();

  count = ({ decision, method, url, reason }: Announcement): void => {
    if (decision === "allow") return void this.#allowed++;
    this.#denied++;
    if (this.#denials.size < MAX_DENIALS_SHOWN) {
      this.#denials.add(`  denied ${method} ${shortened(url, 120)}: ${shortened(reason.replaceAll("\n", " "), 300)}`);
    }
  };

  toString(): string {
    return [
      `crabtrap: ${this.#allowed} allowed, ${this.#denied} denied. See them with: crabtrap audit`,
      ...this.#denials,
    ].join("\n");
  }
}
