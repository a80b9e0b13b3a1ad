/** Puts real values in where credentials go, and nowhere that an origin might store or publish. */
import { Buffer } from "node:buffer";
import type { Header } from "../http/message.ts";
import { isCallerField, isLoginHeader } from "./names.ts";
import type { Secret } from "./vault.ts";

/** A spelling of a real value that went out, and what the agent must see in its place. They are equally long. */
export type Echo = [real: string, standIn: string];

/** A run that could be a credential of its own. */
const TOKEN = /[\w+/=-]{20,}/;

/** The request holds a credential that is not one of the host's secrets. */
export class ForeignCredential extends Error {}

export class Swap {
  readonly echoes: Echo[] = [];
  #exclusive: boolean;

  /** `secrets` are those that list the request's host. Without `secure` they are only guarded, never put in. */
  constructor(readonly secrets: Secret[], readonly secure: boolean) {
    this.#exclusive = secrets.some(({ exclusive }) => exclusive);
  }

  headers(headers: Header[]): Header[] {
    return headers.flatMap((header): Header[] => {
      const [name, value] = header;
      if (!isLoginHeader(name) || !value) return [header];
      // A cookie can be a stranger's login, but clients send back whatever a host sets, so it is dropped and not refused.
      if (/^cookie$/i.test(name)) {
        const kept = value.split(/; */).filter((cookie) => !this.#exclusive || this.#holdsOurs(cookie));
        return kept.length > 0 ? [[name, this.#filled(kept.join("; "))]] : [];
      }
      const [, scheme, encoded] = /^(Basic +)(\S+)$/i.exec(value) ?? [];
      if (!encoded) return [[name, this.#login(value, `the header ${name}`)]];
      const login = Buffer.from(encoded, "base64").toString("latin1");
      const filled = this.#login(login, "a Basic login");
      if (filled === login) return [header];
      this.echoes.push([btoa(filled), btoa(login)]);
      return [[name, scheme + btoa(filled)]];
    });
  }

  query(query: string): string {
    return query.replace(/(?<=[?&])([^=&]+)=([^&]+)/g, (pair, spelled: string, value: string) => {
      const [[name, plain]] = new URLSearchParams(pair);
      if (!this.isLogin(name, plain)) return pair;
      const filled = this.#login(plain, `the parameter ${name}`);
      return `${spelled}=${filled === plain ? value : encodeURIComponent(filled)}`;
    });
  }

  /** A body is never changed, but it must not log in as someone else. */
  checkFields(fields: [string, string][]): void {
    for (const [name, value] of fields) if (this.isLogin(name, value)) this.#refuseForeign(value, `the field ${name}`);
  }

  /** Short values under these names are ordinary data, such as a project's key. */
  isLogin(name: string, value: string): boolean {
    return isCallerField(name) && (this.#holdsOurs(value) || !/^(?:key|token)$/i.test(name) || TOKEN.test(value));
  }

  #login(text: string, where: string): string {
    this.#refuseForeign(text, where);
    return this.#filled(text);
  }

  #refuseForeign(text: string, where: string): void {
    if (!this.#exclusive) return;
    const rest = this.secrets.reduce(
      (rest, { placeholder, value }) => rest.replaceAll(placeholder, " ").replaceAll(value, " "),
      text,
    );
    // An address is the usual user name beside a token, and can be long.
    if (rest === text || TOKEN.test(rest.replace(/^[^:@]{1,64}@[^:]+:/, ""))) throw new ForeignCredential(where);
  }

  #holdsOurs(text: string): boolean {
    return this.secrets.some(({ placeholder }) => text.includes(placeholder));
  }

  #filled(text: string): string {
    for (const { placeholder, value } of this.secure ? this.secrets : []) {
      if (!text.includes(placeholder)) continue;
      text = text.replaceAll(placeholder, () => value);
      const json = JSON.stringify(value).slice(1, -1);
      for (const real of new Set([value, encodeURIComponent(value), json, json.replaceAll("/", "\\/")])) {
        this.echoes.push([real, placeholder.padEnd(real.length, "0")]);
      }
    }
    return text;
  }
}
