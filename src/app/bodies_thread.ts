/** The thread that reads heavy bodies. */
import { LRUCache } from "lru-cache";
import { Buffer } from "node:buffer";
import { collectGarbage } from "../collect.ts";
import { type KnownSecret, Scanner } from "../credentials/scanner.ts";
import type { Secret, Vault } from "../credentials/vault.ts";
import { decideHeavy, type HeavyDecision, type HeavyRequest, type Judged } from "../decide/heavy.ts";
import { release } from "../http/garbage.ts";
import { type Policy, restorePolicy } from "../policy/policy.ts";
import type { PolicySources } from "../policy/sources.ts";
import { giveWay } from "./priority.ts";
import { serveThread } from "./threads.ts";

const COLLECT_AFTER_MS = 100;

/** A policy by its hash, and what `run` and the vault add to it. */
export interface Terms extends Pick<Policy, "hash" | "agent" | "secrets"> {
  values: Secret[];
  known: KnownSecret[];
}

const policies = new LRUCache<string, Policy>({ max: 64 });
const scanners = new LRUCache<string, Scanner>({ max: 1, memoMethod: (known) => new Scanner(JSON.parse(known)) });

function restored({ hash, agent, secrets, values, known }: Terms): [Policy, Vault] {
  return [{ ...policies.get(hash)!, agent, secrets }, {
    secrets: values,
    scanner: scanners.memo(JSON.stringify(known)),
  }];
}

let pieces: Uint8Array[] = [];
let workedMs = 0;

const calls = {
  knows: (hash: string) => policies.has(hash),
  learn: (hash: string, sources: PolicySources) => void policies.set(hash, restorePolicy(sources)),
  /** A body comes in pieces, since its copy is made on the proxy's thread. */
  take: (offset: number, piece: Uint8Array) => void (offset === 0 ? pieces = [piece] : pieces.push(piece)),
  async decide(head: Omit<HeavyRequest, "body">, size: number, terms: Terms, judged: Judged): Promise<HeavyDecision> {
    const body = Buffer.concat(pieces);
    release(pieces.splice(0));
    // A thread that was started again on the way has only the later pieces.
    if (body.length !== size) throw new Error("a part of the body was lost");
    const began = performance.now();
    try {
      return await decideHeavy({ ...head, body }, ...restored(terms), judged);
    } finally {
      if ((workedMs += performance.now() - began) > COLLECT_AFTER_MS) setTimeout(collectGarbage, workedMs = 0);
      release([body]);
    }
  },
  stop: () => Promise.resolve(),
};

export type BodiesThread = typeof calls;

giveWay();
serveThread(calls);
