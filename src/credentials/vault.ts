/** One agent's secrets. */
import { sep } from "node:path";
import { UserError } from "../errors.ts";
import type { Keyring } from "./keyring.ts";
import { keyIdFor, keyIdName, placeholderFor, standInFor, whyUnswappable } from "./placeholder.ts";
import { type KnownSecret, Scanner } from "./scanner.ts";
import { type Credential, faultOf, type SourceSettings, valuesAtHand } from "./sources/source.ts";

/** A secret as a policy gives it. Without a source, its value is the variable's of its name. */
export interface SecretSetting extends SourceSettings {
  name: string;
  hosts: string[];
  /** Its hosts take no other credential. */
  exclusive: boolean;
  /** Set where `run` found the secret itself, as in a `.env` file. The name is then no variable's. */
  value?: string;
  /** The fields that it also goes into, with dots between the keys of JSON. */
  fields?: string[];
  /** The starts of paths that it also goes into, at `{}`. */
  path?: string[];
  /** The agent gets the tokens that its hosts issue, and not placeholders for them. */
  pass_tokens?: boolean;
}

export interface Secret extends SecretSetting, KnownSecret {
  /** The latest, or nothing until its source has answered. */
  value: string;
  /** For AWS, the key id that goes with the placeholder. */
  keyId?: string;
  /** What to send now. A request may have to wait for it. */
  current(): Credential | Promise<Credential>;
  /** Tells the source that a host has answered 401 to it. */
  rejected(credential: Credential): void;
}

export interface Vault {
  secrets: Secret[];
  /** It knows every agent's values, since none of them may leave. */
  scanner: Scanner;
  /** Only a running proxy has one. */
  keyring?: Keyring;
}

/** Where no value is at hand: only known formats are found. */
export const NO_VAULT: Vault = { secrets: [], scanner: new Scanner([]) };

export const hasSource = ({ file, command, oauth, github_app, google, aws }: SourceSettings): boolean =>
  Boolean(file ?? command ?? oauth ?? github_app ?? google ?? aws);

/** With the values that the environment and files give. It runs no command, and asks no server. */
export function readSecrets({ file, secrets }: { file: string; secrets: SecretSetting[] }, key: Uint8Array): Secret[] {
  return secrets.map((setting) => {
    const { name, hosts, aws } = setting;
    const value = valuesAtHand(setting).value ?? "";
    const fault = hasSource(setting) ? undefined : whyUnswappable(name, value) ?? faultOf(value);
    if (fault) throw new UserError(`${file}: the secret ${name} ${fault}.`);
    return {
      ...setting,
      value,
      placeholder: hasSource(setting) ? standInFor(name, hosts, key) : placeholderFor(name, value, key),
      keyId: aws && keyIdFor(name, key),
      current: () => ({ value }),
      rejected() {},
    };
  });
}

/** What a scanner must know of a secret with this credential. */
export function knownOf(
  secret: Secret,
  { value = "", keyId = "", sessionToken, kept = [] }: Partial<Credential>,
): KnownSecret[] {
  const { name, hosts, placeholder } = secret;
  return [
    { name, hosts, placeholder, value },
    ...secret.keyId ? [{ name: keyIdName(name), hosts, placeholder: secret.keyId, value: keyId }] : [],
    ...sessionToken ? [{ name, hosts, placeholder: "", value: sessionToken }] : [],
    ...kept.map(([name, value]) => ({ name, hosts: [], placeholder: "", value })),
  ].map((known) => faultOf(known.value) ? { ...known, value: "" } : known);
}

export const knownAtHand = (secret: Secret): KnownSecret[] => knownOf(secret, valuesAtHand(secret));

/** It comes from the CA's key, so placeholders are the same across restarts and across a fleet. */
export function placeholderKey(authority: { deriveKey(purpose: string): Uint8Array }): Uint8Array {
  return authority.deriveKey("placeholders");
}

/** The variables that an agent gets for its secrets. */
export function placeholdersOf(secrets: Secret[]): Record<string, string> {
  return Object.fromEntries(
    secrets.flatMap((
      { name, placeholder, keyId },
    ) => [[name, placeholder], ...keyId ? [[keyIdName(name), keyId]] : []]),
  );
}

/** The variables of this process that hold one of these secrets' values, under whatever name, or would get round one. */
export function variablesHolding(secrets: Secret[]): string[] {
  const values = secrets.flatMap(knownAtHand).map(({ value }) => value).filter(Boolean);
  const holding = Object.entries(Deno.env.toObject()).filter(([, text]) =>
    values.some((value) => text.includes(value))
  );
  return [...holding.map(([name]) => name), ...secrets.some(({ aws }) => aws) ? ["AWS_PROFILE"] : []];
}

/** The files that a policy's secrets come from, which its agent must neither read nor change. */
export function secretFiles({ secrets }: { secrets: SecretSetting[] }): string[] {
  const isInWork = (word: string): boolean => word.startsWith(Deno.cwd() + sep);
  return secrets.flatMap(({ file, github_app, google, command = [], scripts = [] }) =>
    [file, github_app?.key_file, google?.key_file, ...new Set([...scripts, ...command.filter(isInWork)])].filter((
      path,
    ) => path !== undefined)
  );
}
