/** Gets the values that one request needs, and only those, since a source may be slow or fail. */
import { holdsSealed, type Sealed } from "../credentials/seal.ts";
import type { Credential } from "../credentials/sources/source.ts";
import type { Attached, Filling } from "../credentials/swap.ts";
import type { Secret } from "../credentials/vault.ts";
import { foreign, takesOnlyOurs } from "../decide/foreign.ts";
import { denial, Refusal, TRY_AGAIN } from "../policy/decision.ts";
import { listingHost } from "../policy/pattern.ts";
import type { Permit } from "./authorize.ts";

/** Runs `swap`, and once more if it had to wait for a value. Throws a `Refusal`. */
export async function filledIn<T>(permit: Permit, swap: (filling: Filling) => T): Promise<T> {
  const { host, path } = permit.view.url;
  const credentials = new Map<Secret, Credential | Promise<Credential>>();
  const filling: Filling = {
    host,
    path,
    // An AWS key only signs, and is never sent.
    secrets: listingHost(permit.view.vault.secrets, host).filter(({ aws }) => !aws),
    valueOf(secret) {
      const credential = credentials.getOrInsertComputed(secret, credentialOf);
      if (credential instanceof Promise) return secret.placeholder;
      noteAttached(permit, { secret, credential });
      return credential.value;
    },
    unsealed: (text) => holdsSealed(text) ? unsealed(permit, text) : text,
  };
  const first = swap(filling);
  if (!credentials.values().some((credential) => credential instanceof Promise)) return first;
  for (const [secret, credential] of credentials) credentials.set(secret, await credential);
  return swap(filling);
}

/** The operator is told the cause, which may quote what a command printed. */
export function credentialOf(secret: Secret): Credential | Promise<Credential> {
  const credential = secret.current();
  if (!(credential instanceof Promise)) return credential;
  const refused = credential.catch(() => {
    const reason = `The secret ${secret.name} cannot be had from its source now. The proxy's own output says why.`;
    throw new Refusal(denial("unavailable", reason, TRY_AGAIN));
  });
  // Another secret's failure may end the request before this one is awaited.
  refused.catch(() => {});
  return refused;
}

export function noteAttached({ attached }: Permit, one: Attached): void {
  if (
    !attached.some(({ secret, credential }) => secret === one.secret && credential?.value === one.credential?.value)
  ) attached.push(one);
}

/** The secret that a token was issued for, if the policy still has it and this host may get the token. */
function secretBehind({ view: { url, vault } }: Permit, sealed?: Sealed): Secret | undefined {
  const named = vault.secrets.filter(({ name }) => name === sealed?.secret);
  return (sealed?.hosts?.includes(url.host) ? named : listingHost(named, url.host))[0];
}

function unsealed(permit: Permit, text: string): string {
  const { view, policy } = permit;
  const keyring = view.vault.keyring!;
  return keyring.sealOf(policy.agent).replaceIn(text, (placeholder, sealed) => {
    const secret = secretBehind(permit, sealed);
    if (!secret && takesOnlyOurs(view, policy)) throw new Refusal(foreign(view, "a login"));
    if (!secret) return placeholder;
    noteAttached(permit, { secret });
    keyring.noteIssued(secret.name, sealed!.value, placeholder);
    return sealed!.value;
  });
}
