/** The real values of one agent's secrets. */
import { UserError } from "../errors.ts";
import { placeholderFor, whyUnswappable } from "./placeholder.ts";
import { type KnownSecret, Scanner } from "./scanner.ts";

/** A shorter value would turn up by chance in ordinary text. */
const MIN_LENGTH = 8;

/** A secret as a policy gives it. */
export interface SecretSetting {
  name: string;
  hosts: string[];
  /** Its hosts take no other credential. */
  exclusive: boolean;
  /** Set where `run` found the secret itself, as in a `.env` file. The name is then no variable's. */
  value?: string;
  /** An absolute path. */
  file?: string;
}

export interface Secret extends SecretSetting, KnownSecret {
  value: string;
  /** The value to send now. A request may have to wait for it. */
  current(): Promise<string>;
}

export interface Vault {
  secrets: Secret[];
  /** It knows every agent's values, since none of them may leave. */
  scanner: Scanner;
}

/** Where no value is at hand: only known formats are found. */
export const NO_VAULT: Vault = { secrets: [], scanner: new Scanner([]) };

/** Takes each value from this process's environment. */
export function readSecrets({ file, secrets }: { file: string; secrets: SecretSetting[] }, key: Uint8Array): Secret[] {
  return secrets.map((secret) => {
    const value = secret.value ?? Deno.env.get(secret.name)?.trim() ?? "";
    const fault = whyUnswappable(secret.name, value) ?? faultOf(value);
    if (fault) throw new UserError(`${file}: the secret ${secret.name} ${fault}.`);
    const placeholder = placeholderFor(secret.name, value, key);
    return { ...secret, value, placeholder, current: () => Promise.resolve(value) };
  });
}

function faultOf(value: string): string | undefined {
  if (!value) return "is not set in crabtrap's environment";
  if (value.length < MIN_LENGTH) return `is shorter than ${MIN_LENGTH} characters`;
  if (/[^ -~]/.test(value)) return "has a character that no header can carry";
}

/** It comes from the CA's key, so placeholders are the same across restarts and across a fleet. */
export function placeholderKey(authority: { deriveKey(purpose: string): Uint8Array }): Uint8Array {
  return authority.deriveKey("placeholders");
}

/** The variables that an agent gets for its secrets. */
export function placeholdersOf(secrets: Secret[]): Record<string, string> {
  return Object.fromEntries(secrets.map(({ name, placeholder }) => [name, placeholder]));
}

/** The variables of this process that hold one of these secrets' values, under whatever name. */
export function variablesHolding(secrets: SecretSetting[]): string[] {
  const values = secrets.map(({ name }) => Deno.env.get(name)?.trim() ?? "").filter(Boolean);
  return Object.entries(Deno.env.toObject()).filter(([, text]) => values.some((value) => text.includes(value))).map((
    [name],
  ) => name);
}

/** The files that a policy's secrets are read from, which its agent must not see. */
export function secretFiles({ secrets }: { secrets: SecretSetting[] }): string[] {
  return secrets.flatMap(({ file }) => file ?? []);
}
