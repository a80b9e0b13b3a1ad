/** What a running proxy knows of credentials. It outlives reloads, and so does every value that was ever current. */
import { LRUCache } from "lru-cache";
import { join } from "node:path";
import { causeOf, UserError } from "../errors.ts";
import { redacted } from "./redact.ts";
import { type KnownSecret, Scanner } from "./scanner.ts";
import { TokenCipher } from "./seal.ts";
import { SignedText } from "./signed_text.ts";
import { Renewing } from "./sources/renewing.ts";
import { type Credential, sourceFor, type Surroundings, whyUnusable } from "./sources/source.ts";
import { hasSource, knownAtHand, knownOf, readSecrets, type Secret, type SecretSetting, type Vault } from "./vault.ts";

const MAX_ISSUED = 256;

export interface KeyringOptions extends Omit<Surroundings, "folder"> {
  home: string;
}

interface Holder {
  file: string;
  agent: string;
  secrets: SecretSetting[];
}

const including = (known: KnownSecret[], more: KnownSecret[]): KnownSecret[] => [
  ...known,
  ...more.filter((one) => !known.some((other) => other.value === one.value && other.placeholder === one.placeholder)),
];

export class Keyring {
  /** Finds in responses each value that this proxy has held, and the tokens that hosts have issued lately. */
  readonly echoes: Scanner = new Scanner([], false);
  readonly signed: SignedText;
  readonly #surroundings: Surroundings;
  readonly #sources = new Map<string, Renewing>();
  readonly #seals = new Map<string, TokenCipher>();
  readonly #issued = new LRUCache<string, KnownSecret>({ max: MAX_ISSUED });
  #held: KnownSecret[] = [];
  #starting: unknown[] = [];

  constructor({ home, ...options }: KeyringOptions) {
    const folder = join(home, "credentials");
    this.#surroundings = { ...options, folder };
    this.signed = new SignedText(join(folder, "signed"), options.key, options.warn);
  }

  /** A vault for each policy. Throws a `UserError` for a secret that could never be had. */
  vaultsFor(policies: Holder[]): Vault[] {
    const scanner = new Scanner([]);
    const all = policies.map((policy) => {
      const unusable = policy.secrets.find(whyUnusable);
      if (unusable) throw new UserError(`${policy.file}: the secret ${unusable.name} ${whyUnusable(unusable)}.`);
      return readSecrets(policy, this.#surroundings.key);
    });
    scanner.know(all.flat().flatMap(knownAtHand));
    this.#hold(scanner.known);
    for (const secret of all.flat().filter(hasSource)) this.#connect(secret, scanner);
    return all.map((secrets) => ({ secrets, scanner, keyring: this }));
  }

  /** Waits for the first values of files and commands. A command may ask for the terminal, which the agent then takes. */
  async started(): Promise<void> {
    await Promise.allSettled(this.#starting.splice(0));
  }

  sealOf(agent: string): TokenCipher {
    return this.#seals.getOrInsertComputed(agent, () => new TokenCipher(this.#surroundings.key, `agent ${agent}`));
  }

  /** An agent can make a host say any word, so these are searched for only in responses. */
  noteIssued(name: string, value: string, placeholder: string): void {
    if (this.#issued.get(value)) return;
    this.#issued.set(value, { name, value, placeholder, hosts: [] });
    this.#hold([]);
  }

  #hold(known: KnownSecret[]): void {
    this.#held = including(this.#held, known);
    this.echoes.know([...this.#held, ...this.#issued.values()]);
  }

  /** Secrets with the same source share it, also across reloads. */
  #connect(secret: Secret, scanner: Scanner): void {
    const { name, file, command, oauth, github_app, google, aws, refresh } = secret;
    const source = this.#sources.getOrInsertComputed(
      JSON.stringify([file, command, oauth, github_app, google, aws, refresh]),
      () =>
        new Renewing(sourceFor(secret, this.#surroundings), (error) => {
          this.#surroundings.warn(`Cannot get the secret ${name}: ${redacted(causeOf(error), scanner)}.`);
        }),
    );
    let learnt = 0;
    const learn = <T extends Credential | undefined>(credential: T): T => {
      if (learnt === source.history.length) return credential;
      const known = source.history.slice(learnt).flatMap((past) => knownOf(secret, past));
      learnt = source.history.length;
      secret.value = source.history.at(-1)!.value;
      scanner.know(including(scanner.known, known));
      this.#hold(known);
      return credential;
    };
    learn(undefined);
    secret.rejected = (credential) => source.reject(credential);
    secret.current = () => {
      const credential = source.get();
      return credential instanceof Promise ? credential.then(learn) : learn(credential);
    };
    if (file || command) this.#starting.push(Promise.resolve(secret.current()).catch(() => {}));
  }
}
