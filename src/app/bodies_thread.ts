/** The thread that reads heavy bodies. */
import { LRUCache } from "lru-cache";
import { type KnownSecret, Scanner } from "../credentials/scanner.ts";
import type { Secret, Vault } from "../credentials/vault.ts";
import { decideHeavy, type HeavyRequest, type Judged, scanHeavy } from "../decide/heavy.ts";
import type { HttpRequest } from "../http/message.ts";
import type { LeakMode } from "../policy/decision.ts";
import { type Policy, restorePolicy } from "../policy/policy.ts";
import type { PolicySources } from "../policy/sources.ts";
import { serveThread } from "./threads.ts";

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

const calls = {
  knows: (hash: string) => policies.has(hash),
  learn: (hash: string, sources: PolicySources) => void policies.set(hash, restorePolicy(sources)),
  decide: (request: HeavyRequest, terms: Terms, judged: Judged) => decideHeavy(request, ...restored(terms), judged),
  scan: (request: HeavyRequest, terms: Terms, outgoing: Omit<HttpRequest, "body">, mode?: LeakMode) =>
    scanHeavy(request, ...restored(terms), outgoing, mode),
  stop: () => Promise.resolve(),
};

export type BodiesThread = typeof calls;

serveThread(calls);
