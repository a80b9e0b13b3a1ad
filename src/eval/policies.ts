/** The policies that past traffic was decided by: those that the user gave, and those that the database keeps. */
import { LRUCache } from "lru-cache";
import type { Sql } from "postgres";
import { causeOf, UserError } from "../errors.ts";
import type { Policy } from "../policy/policy.ts";
import type { TrafficRecord } from "../traffic/traffic.ts";

export class PastPolicies {
  #kept = new LRUCache<string, { policy?: Policy }>({ max: 16 });

  constructor(readonly sql: Sql | undefined, readonly given: Policy[] = []) {}

  /** The one that made a record. */
  async of({ agent, policy_hash: hash }: TrafficRecord): Promise<Policy | undefined> {
    const given = this.given.find((policy) => policy.hash === hash);
    if (given || !this.sql || !hash || !agent) return given;
    const kept = this.#kept.get(hash) ?? { policy: await this.#read(agent, hash) };
    this.#kept.set(hash, kept);
    return kept.policy;
  }

  /** The last that came into force for an agent. */
  inForce(agent: string): Promise<Policy | undefined> {
    return this.#read(agent);
  }

  async #read(agent: string, hash?: string): Promise<Policy | undefined> {
    if (!this.sql) return undefined;
    // A traffic file needs no database, nor the time to load its driver.
    const { keptPolicy } = await import("../traffic/policies.ts");
    return await keptPolicy(this.sql, agent, hash).catch((error) => {
      if (!(error instanceof UserError)) throw error;
      throw new UserError(`The policy that the log keeps for "${agent}" cannot be read:\n${causeOf(error)}`);
    });
  }
}
