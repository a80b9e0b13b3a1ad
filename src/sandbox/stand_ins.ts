/** What the command gets in place of real values, in its variables and in the project's files. */
import { Buffer } from "node:buffer";
import { placeholderFor } from "../credentials/placeholder.ts";
import { placeholdersOf, variablesHolding, type Vault } from "../credentials/vault.ts";
import type { Policy } from "../policy/policy.ts";
import { isWithheld } from "./environment.ts";
import type { FoundSecrets } from "./secrets.ts";
import { type CredentialSetting, looksReal, replaced } from "./settings_text.ts";

/** A shorter value would turn up by chance in other settings. */
const MIN_TRACED_LENGTH = 12;
const VARIABLE_NAME = /^\w+$/;

export interface Given extends Pick<StandIns, "variables" | "masked" | "reveals"> {
  /** Has the proxy take on the keys that these files now hold, so that their placeholders work. */
  learn(files: string[]): Promise<void>;
}

export class StandIns {
  readonly variables: Record<string, string> = {};
  #swapped: string[] = [];
  #withheld: string[] = [];
  /** The placeholders that the proxy swaps back, by their real values. */
  #placeholders!: Map<string, string>;
  /** The values that are replaced under whatever name they stand. */
  #traced!: string[];
  #suspects: CredentialSetting[];

  /** `key` is what placeholders are derived from. */
  constructor(readonly found: FoundSecrets, vault: Vault, readonly key: Uint8Array) {
    const { secrets } = vault;
    const suspects = this.#suspects = found.inVariables.filter(({ name }) => !found.passedOn.includes(name));
    this.update(vault);

    const given = placeholdersOf(secrets);
    // Not even `sandbox.env` reveals a secret.
    const revealing = variablesHolding(secrets);
    for (const [name, value] of Object.entries(Deno.env.toObject()).filter(([name]) => !isWithheld(name))) {
      const placeholder = given[name] ?? this.#placeholders.get(value.trim());
      const suspect = !found.passedOn.includes(name) &&
        (suspects.some((it) => it.name === name) || this.#traced.some((it) => value.includes(it)));
      if (placeholder) {
        this.variables[name] = placeholder;
        this.#swapped.push(name);
      } else if (!suspect && !revealing.includes(name)) this.variables[name] = value;
      // An empty placeholder marks a part of a secret that the command does not need, such as AWS's session token.
      else if (suspect && placeholder === undefined) this.#withheld.push(name);
    }
    for (const name of Object.keys(given).filter((name) => VARIABLE_NAME.test(name))) {
      this.variables[name] = given[name];
    }
    // git refuses to run if one of the settings that this counts is missing.
    if (this.#withheld.some((name) => name.startsWith("GIT_CONFIG_"))) delete this.variables.GIT_CONFIG_COUNT;
  }

  /** Follows the proxy's secrets, for the files. The variables are given only once. */
  update({ scanner }: Vault): void {
    this.#placeholders = new Map(scanner.known.filter(({ value }) => value).map((it) => [it.value, it.placeholder]));
    for (const placeholder of this.#placeholders.values()) this.found.placeholders.add(placeholder);
    const long = this.#suspects.map(({ value }) => value).filter((value) => value.length >= MIN_TRACED_LENGTH);
    this.#traced = [...this.#placeholders.keys(), ...long].filter((value) => !this.found.placeholders.has(value));
  }

  /** One line on the variables that were changed though the policy does not say so; empty if there are none. */
  describe({ secrets }: Policy): string {
    const swapped = this.#swapped.filter((name) => !secrets.some((secret) => secret.name === name));
    return [
      swapped.length > 0 && `placeholders stand in for ${swapped.sort().join(", ")}.`,
      this.#withheld.length > 0 && `withheld ${this.#withheld.sort().join(", ")}; sandbox.env passes a variable on.`,
    ].filter(Boolean).join(" Also ");
  }

  /** A file's content with placeholders in it. What cannot be searched shows as empty. */
  masked = (path: string): { content: Buffer; changed: boolean } => {
    const read = this.found.read(path);
    if (!read) return { content: Buffer.alloc(0), changed: true };
    // Nothing swaps the second kind back. It comes from the name and the path alone, so it tells nothing of the value.
    const standIn = (name: string, value: string): string => {
      const placeholder = this.#placeholders.get(value) ?? placeholderFor(`${name} ${path}`, value, this.key);
      this.found.placeholders.add(placeholder);
      return placeholder;
    };
    const shown = this.#traced.reduce(
      (shown, value) => shown.includes(value) ? shown.replaceAll(value, standIn("", value)) : shown,
      replaced(read.text, read.credentials, ({ name, value }) => standIn(name, value)),
    );
    return { content: Buffer.from(shown, "latin1"), changed: shown !== read.text };
  };

  /** Whether a file that changes during the run must be masked. The command may be writing it, with dummies in it. */
  reveals = (path: string): boolean => this.found.read(path)?.credentials.some(({ value }) => looksReal(value)) ?? true;
}
