/** Who is who: from a login to the policy that is in force now. */
import { Buffer } from "node:buffer";
import type { Keyring } from "../credentials/keyring.ts";
import { NO_VAULT, type Vault } from "../credentials/vault.ts";
import { UserError } from "../errors.ts";
import { type Header, headerValue } from "../http/message.ts";
import type { Policy } from "../policy/policy.ts";
import { ANY_AGENT, tokenHash } from "../policy/tokens.ts";

export interface Login {
  name: string;
  tokenHash: string;
}

export function readLogin(headers: Header[]): Login | undefined {
  const encoded = /^Basic +(\S+)$/i.exec(headerValue(headers, "proxy-authorization") ?? "")?.[1];
  const [, name, token] = /^([^:]*):(.*)$/s.exec(Buffer.from(encoded ?? "", "base64").toString()) ?? [];
  return token === undefined ? undefined : { name, tokenHash: tokenHash(token) };
}

export class Agents {
  #byToken = new Map<string, Policy[]>();
  /** The one policy that needs no login, if there is one. */
  #open?: Policy;
  #vaults = new Map<string, Vault>();
  #emptyVault: Vault;

  /** `exposed` says that other machines can reach the listener. */
  constructor(readonly policies: Policy[], exposed: boolean, keyring: Keyring) {
    const vaults = keyring.vaultsFor(policies);
    this.#emptyVault = { ...vaults[0] ?? NO_VAULT, secrets: [], keyring };
    policies.forEach(({ agent }, index) => this.#vaults.set(agent, vaults[index]));
    for (const policy of policies) {
      for (const token of new Set(policy.tokens)) this.#byToken.getOrInsert(token, []).push(policy);
      if (policy.tokens.length > 0) continue;
      const why = policies.length > 1
        ? "there are several policies"
        : exposed
        ? "the listener is not on loopback"
        : policy.secrets.length > 0 && "it has secrets";
      if (why) throw new UserError(`${policy.file} needs tokens, since ${why}. Make one with: crabtrap token`);
      this.#open = policy;
    }
  }

  vaultOf({ agent }: Policy): Vault {
    return this.#vaults.get(agent) ?? this.#emptyVault;
  }

  identify(login?: Login): Policy | undefined {
    if (this.#open || !login) return this.#open;
    const holders = this.#byToken.get(login.tokenHash);
    if (login.name === ANY_AGENT && holders?.length === 1) return holders[0];
    return holders?.find(({ agent }) => agent === login.name);
  }
}
