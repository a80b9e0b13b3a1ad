/** The credentials that `run` finds by itself, in its environment and in the project's files. */
import { basename, relative } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { defaultSecrets } from "../credentials/defaults.ts";
import { whyUnswappable } from "../credentials/placeholder.ts";
import { hostKeys } from "../policy/pattern.ts";
import type { Policy } from "../policy/policy.ts";
import type { SandboxSettings } from "../policy/schema/sandbox.ts";
import { statOf, textExactlyAt } from "./paths.ts";
import { type CredentialSetting, credentialsInFile, credentialsInValue, type Keys } from "./settings_text.ts";

/** Its values are made up, and it is mostly committed. */
const TEMPLATE = /[.-](?:example|sample|template|dist|defaults|schema)$/;
const MAX_FILE_BYTES = 1024 * 1024;

export class FoundSecrets {
  /** Also those of the variables that are passed on as they are. */
  readonly inVariables: CredentialSetting[];
  /** The names under which a credential is left as it is. */
  readonly passedOn: string[];
  /** Those that the command has been given. One that it copies into a file is no credential. */
  readonly placeholders = new Set<string>();
  #keys: Keys;
  #byFile = new Map<string, CredentialSetting[]>();
  #inFiles: CredentialSetting[] = [];

  constructor(files: string[], { env, keys = {} }: SandboxSettings) {
    this.passedOn = env;
    this.#keys = new Map(Object.entries(keys));
    this.inVariables = Object.entries(Deno.env.toObject())
      .flatMap(([name, value]) => credentialsInValue(name, value.trim(), this.#keys));
    this.search(files);
  }

  /** Reads these files anew, and says whether `addTo` has other keys to give since the last call. */
  search(files: string[]): boolean {
    // In a fixed order, since of two files with one key the first names its secret.
    for (const path of files.toSorted()) {
      // A placeholder comes from its secret's name, so each name must be unique, and the same after a reload.
      const named = this.read(path)?.credentials.map((found, index) => (
        { ...found, name: `${found.name || "a credential"} in ${relative(".", path)} (${index + 1})`, start: 0 }
      ));
      this.#byFile.set(path, named ?? []);
    }
    const before = this.#inFiles;
    this.#inFiles = [...this.#byFile.values()].flat()
      .filter(({ value, issuers }) => issuers.length > 0 && !this.placeholders.has(value));
    return !isDeepStrictEqual(before, this.#inFiles);
  }

  /** A file of settings, with the credentials in it. Nothing, if it cannot be searched. */
  read(path: string): { text: string; credentials: CredentialSetting[] } | undefined {
    const text = statOf(path)?.isFile() ? textExactlyAt(path, MAX_FILE_BYTES) : undefined;
    if (text === undefined || text.includes("\0")) return undefined;
    const credentials = credentialsInFile(text, this.#keys, TEMPLATE.test(basename(path)));
    const isLeft = ({ name, value }: CredentialSetting) => this.passedOn.includes(name) || this.placeholders.has(value);
    return { text, credentials: credentials.filter((found) => !isLeft(found)) };
  }

  /** Gives the policy a secret for each credential whose issuer is known. What it says itself comes first. */
  addTo(policy: Policy): Policy {
    const defaults = defaultSecrets(Deno.env.toObject()).filter(({ name, aws }) =>
      !name.startsWith("CRABTRAP_") && !this.passedOn.includes(name) && !this.#keys.has(name) &&
      !policy.secrets.some((secret) => secret.name === name || (aws && secret.aws))
    );
    const secrets = [...policy.secrets, ...defaults];
    const isNew = ({ name, value, issuers }: CredentialSetting): boolean =>
      issuers.length > 0 && !whyUnswappable(name, value) &&
      !secrets.some((secret) => secret.name === name || (secret.value ?? Deno.env.get(secret.name)?.trim()) === value);
    const { held = [], taken = [] } = Object.groupBy(
      this.inVariables.filter(({ name }) => !name.startsWith("CRABTRAP_")),
      ({ name }) => this.passedOn.includes(name) ? "held" : "taken",
    );
    for (const found of taken) {
      const { name, value, issuers } = found;
      // A host that took only this secret would refuse one that the command holds as it is.
      const exclusive = !held.some((other) => overlap(other.issuers, issuers));
      if (isNew(found) && Deno.env.get(name)!.trim() === value) secrets.push({ name, hosts: issuers, exclusive });
    }
    for (const found of this.#inFiles) {
      // The folder may be a stranger's, so its files neither lock a host nor open one that is locked.
      const locked = secrets.some(({ exclusive, hosts }) => exclusive && overlap(hosts, found.issuers));
      if (locked || !isNew(found)) continue;
      secrets.push({ name: found.name, value: found.value, hosts: found.issuers, exclusive: false });
    }
    return { ...policy, secrets };
  }
}

function overlap(some: string[], others: string[]): boolean {
  return some.some((one) => others.some((other) => hostKeys(one).includes(other) || hostKeys(other).includes(one)));
}
