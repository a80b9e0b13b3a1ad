/** Each policy that comes into force waits beside the journal for the loader, since the proxy's thread runs no SQL. */
import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Sql } from "postgres";
import { causeOf } from "../errors.ts";
import { writeWhole } from "../files.ts";
import type { Policy } from "../policy/policy.ts";
import { newId } from "./id.ts";

export function keepPolicies(folder: string, policies: Policy[], warn: (text: string) => void): void {
  const { id, time } = newId();
  const rows = policies.map(({ agent, hash, sources }) => ({
    agent,
    hash,
    in_force_at: time,
    sources: JSON.stringify(sources),
  }));
  try {
    writeWhole(join(folder, `${id}.policies`), JSON.stringify(rows), 0o600);
  } catch (error) {
    warn(`The policy in force cannot be kept, so build-policy and eval will need --base: ${causeOf(error)}.`);
  }
}

/** Any number of loaders may do this at once. */
export async function loadKeptPolicies(sql: Sql, folder: string): Promise<void> {
  for (const name of existsSync(folder) ? readdirSync(folder) : []) {
    if (!name.endsWith(".policies")) continue;
    const path = join(folder, name);
    for (const row of await rowsIn(path)) {
      await sql`
        insert into crabtrap.policies ${sql(row)} on conflict (agent, hash)
        do update set in_force_at = excluded.in_force_at, sources = excluded.sources
        where excluded.in_force_at > policies.in_force_at`;
    }
    rmSync(path, { force: true });
  }
}

async function rowsIn(path: string): Promise<Record<string, string>[]> {
  try {
    return JSON.parse(await Deno.readTextFile(path));
  } catch (error) {
    // Another loader has taken the file, or a power cut has emptied it.
    if (error instanceof Deno.errors.NotFound || error instanceof SyntaxError) return [];
    throw error;
  }
}
