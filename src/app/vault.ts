import { Scanner } from "../credentials/scanner.ts";
import { variable } from "../credentials/sources/source.ts";
import { hasSource, knownAtHand, NO_VAULT, placeholderKey, readSecrets, type Vault } from "../credentials/vault.ts";
import type { Policy } from "../policy/policy.ts";
import type { Settings } from "./settings.ts";

/** For a command that sends nothing, and so runs no source: the values that the environment and files have. */
export async function vaultAtHand(policy: Policy, settings: Settings): Promise<Vault> {
  const set = secretsAtHand(policy);
  if (set.length === 0) return NO_VAULT;
  // The CA's code is slow to load, and only placeholders need it.
  const { openAuthority } = await import("../ca/authority.ts");
  const secrets = readSecrets({ ...policy, secrets: set }, placeholderKey(await openAuthority(settings)));
  return { secrets, scanner: new Scanner(secrets.flatMap(knownAtHand)) };
}

/** Those that can be read here: all but the ones whose variable is not set. */
export function secretsAtHand({ secrets }: Policy): Policy["secrets"] {
  return secrets.filter((secret) => hasSource(secret) || variable(secret.name));
}
