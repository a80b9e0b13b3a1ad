/** Checks that the seals are all there, in their order, and signed by a trusted key. */
import { amendedIn, endsOf, FORMAT, hashOf, isSigned, openedIn, type Seal } from "./seal.ts";
import type { ChainHead } from "./seal_files.ts";

export interface Trust {
  keys: Set<string>;
  /** The latest seals that are known from outside the database, each with the file that it is from. */
  heads: (ChainHead & { file: string })[];
}

export interface Fault {
  fault: "changed" | "removed" | "added" | "seal_changed" | "seals_missing" | "tail_cut" | "unknown_key";
  /** Of the record, where the fault is in one. */
  id?: string;
  /** The position of the seal that shows it. */
  seal?: number;
  detail: string;
}

/** A forged seal can hold any number. */
export const shownTime = (time: number): string => new Date(time).toJSON() ?? "an impossible time";

export class ChainCheck {
  /** The last id from before seals, as the first good seal has it. Undefined while there is none. */
  unsealedUntil?: string | null;
  #last?: Seal;
  #tips = new Map<string, Seal>();
  #unknownKeys = new Set<string>();
  /** Those that no seal has matched yet, by chain and number. */
  #heads: Map<string, Trust["heads"]>;
  #seals = 0;

  constructor(private trust: Trust, private horizon: number, private report: (fault: Fault) => void) {
    this.#heads = Map.groupBy(trust.heads, ({ chain, number }) => `${chain} ${number}`);
  }

  get counts(): { seals: number; chains: number; open_chains: number } {
    const open = new Set(this.#tips.keys()).difference(new Set(this.trust.heads.map(({ chain }) => chain)));
    return { seals: this.#seals, chains: this.#tips.size, open_chains: open.size };
  }

  add(seals: Seal[]): void {
    const genuine = genuineAmong(seals);
    for (const seal of seals) {
      const at = `Seal ${seal.position}, of ${shownTime(seal.time)},`;
      const fault = (fault: Fault["fault"], detail: string): void =>
        this.report({ fault, seal: seal.position, detail });
      if (!genuine.has(seal)) fault("seal_changed", `${at} is not as it was signed.`);
      else if (seal.format !== FORMAT) throw new Error("a newer crabtrap has sealed it, so upgrade this one");
      else if (this.trust.keys.has(seal.key)) {
        if (this.unsealedUntil === undefined) this.unsealedUntil = seal.unsealed_until;
      } else if (!this.#unknownKeys.has(seal.key)) {
        this.#unknownKeys.add(seal.key);
        fault(
          "unknown_key",
          `${at} is the first by the key ${seal.key}. If a proxy of yours has that key, give its "audit seals" to --seals.`,
        );
      }

      const [tip, last] = [this.#tips.get(seal.chain), this.#last];
      const missing = Math.max(seal.position - (last?.position ?? 0), seal.number - (tip?.number ?? 0)) - 1;
      if (missing > 0 && seal.time >= this.horizon) {
        fault(
          "seals_missing",
          `${at} lacks ${missing} before it${last ? `, back to ${shownTime(last.time)}` : ""}, with their records.`,
        );
      } else if (genuine.has(seal) && seal.number <= (tip?.number ?? 0) + 1 && seal.previous !== (tip?.hash ?? "")) {
        fault("seal_changed", `${at} does not follow the one before it in its chain.`);
      }
      const place = `${seal.chain} ${seal.number}`;
      if (this.#heads.get(place)?.every(({ hash }) => hash === seal.hash)) this.#heads.delete(place);
      this.#tips.set(seal.chain, this.#last = { ...seal, opened: "", amended: "" });
      this.#seals++;
    }
  }

  finish(): void {
    const lost = [...this.#heads.values()].flat().filter(({ time }) => Date.parse(time) >= this.horizon);
    for (const [chain, heads] of Map.groupBy(lost, ({ chain }) => chain)) {
      const { number, time, file } = heads.reduce((a, b) => a.number > b.number ? a : b);
      const tip = this.#tips.get(chain);
      const found = tip ? `ends at number ${tip.number}, of ${shownTime(tip.time)}` : "is not in the database";
      const detail =
        `${file} knows number ${number} of the chain ${chain}, of ${time}. The log lacks that seal: the chain ${found}.`;
      this.report({ fault: "tail_cut", seal: tip?.position, detail });
    }
  }
}

/** A seal that a genuine one names by its hash is genuine too, so most signatures need no check of their own. */
function genuineAmong(seals: Seal[]): Set<Seal> {
  const genuine = new Set<Seal>();
  const vouched = new Set<string>();
  for (const seal of seals.toReversed()) {
    const hash = hashOf(seal, seal.signature);
    const ends = [...endsOf(openedIn(seal)), ...endsOf(amendedIn(seal))];
    const { first_id, last_id, first_amended, last_amended } = seal;
    if (hash !== seal.hash || ends.join() !== [first_id, last_id, first_amended, last_amended].join()) continue;
    // Only under the same key, or a stranger's seal could vouch for a forgery in ours.
    if (!vouched.has(`${seal.key} ${hash}`) && !isSigned(seal)) continue;
    genuine.add(seal);
    vouched.add(`${seal.key} ${seal.previous}`);
  }
  return genuine;
}
