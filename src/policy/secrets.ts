/** A policy's secrets, from what its files say to what the vault needs. */
import type { SecretSetting } from "../credentials/vault.ts";
import type { PolicyFile } from "./schema/policy.ts";
import type { Part } from "./sources.ts";

export function secretSettings(secrets: PolicyFile["secrets"], _parts: Part[]): SecretSetting[] {
  return Object.entries(secrets ?? {}).map(([name, { exclusive = true, ...secret }]) => ({
    ...secret,
    name,
    exclusive,
  }));
}
