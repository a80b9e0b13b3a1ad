/** Keeps a source's credential fresh. It has no timer, so a secret that nobody uses is not fetched again. */
import { type Credential, faultOf, type SecretSource } from "./source.ts";

/** A token is renewed in the background this long before it expires, and is not sent in its last moments. */
const RENEW_MS = 5 * 60_000;
const MARGIN_MS = 30_000;
/** An agent's requests must not run a command, or flood a token endpoint, at will. */
const PAUSE_AFTER_FAILURE_MS = 1000;
const REJECTIONS_A_MINUTE = 10;

export class Renewing {
  /** Each credential that it has had, oldest first. */
  readonly history: Credential[] = [];
  #latest?: Credential;
  #renewAt = 0;
  #usableUntil = 0;
  #fetching?: Promise<Credential>;
  #failure?: { error: unknown; at: number };
  #rejections: number[] = [];

  constructor(readonly source: SecretSource, readonly failed: (error: unknown) => void) {}

  /** Callers that arrive together share one fetch. */
  get(): Credential | Promise<Credential> {
    const now = Date.now();
    if (now >= this.#usableUntil) return this.#fetch();
    if (now >= this.#renewAt) this.#fetch().catch(() => {});
    return this.#latest!;
  }

  reject(credential: Credential): void {
    const now = Date.now();
    this.#rejections = this.#rejections.filter((at) => at > now - 60_000);
    if (credential !== this.#latest || now >= this.#usableUntil || this.#rejections.length >= REJECTIONS_A_MINUTE) {
      return;
    }
    this.#rejections.push(now);
    this.#usableUntil = 0;
  }

  #fetch(): Promise<Credential> {
    if (this.#failure && Date.now() - this.#failure.at < PAUSE_AFTER_FAILURE_MS) {
      return Promise.reject(this.#failure.error);
    }
    return this.#fetching ??= this.source.fetch().then((credential) => this.#take(credential)).catch((error) => {
      this.#failure = { error, at: Date.now() };
      this.failed(error);
      throw error;
    }).finally(() => this.#fetching = undefined);
  }

  #take(credential: Credential): Credential {
    const { value, expires = Infinity } = credential;
    const fault = value ? faultOf(value) : "is empty";
    if (fault) throw new Error(`its value ${fault}`);
    const now = Date.now();
    const life = expires - now;
    this.#usableUntil = Math.min(expires - Math.min(MARGIN_MS, life / 4), now + (this.source.refreshMs ?? Infinity));
    this.#renewAt = expires - Math.min(RENEW_MS, life / 2);
    const last = this.history.at(-1);
    if (last?.value !== value || String(last.kept) !== String(credential.kept)) this.history.push(credential);
    return this.#latest = credential;
  }
}
