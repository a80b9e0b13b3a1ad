/** Puts real values in where credentials go, and nowhere that an origin might store or publish. */
import type { Header } from "../http/message.ts";
import { basicLogin } from "./foreign.ts";
import { isCallerField, isLoginHeader } from "./names.ts";
import type { Secret } from "./vault.ts";

/** A spelling of a real value that went out, and what the agent must see in its place. They are equally long. */
export type Echo = [real: string, standIn: string];

export class Swap {
  readonly echoes: Echo[] = [];
  #exclusive: boolean;

  /** `secrets` are those that list the request's host. Without `secure` they are never put in. */
  constructor(readonly secrets: Secret[], readonly secure: boolean) {
    this.#exclusive = secrets.some(({ exclusive }) => exclusive);
  }

  headers(headers: Header[]): Header[] {
    return headers.flatMap((header): Header[] => {
      const [name, value] = header;
      if (!isLoginHeader(name) || !value) return [header];
      // A cookie can be a stranger's login.
      if (/^cookie$/i.test(name)) {
        const kept = value.split(/; */).filter((cookie) => !this.#exclusive || this.#holdsOurs(cookie));
        return kept.length > 0 ? [[name, this.#filled(kept.join("; "))]] : [];
      }
      const basic = basicLogin(value);
      if (!basic) return [[name, this.#filled(value)]];
      const { scheme, login } = basic;
      const filled = this.#filled(login);
      if (filled === login) return [header];
      this.echoes.push([btoa(filled), btoa(login)]);
      return [[name, scheme + btoa(filled)]];
    });
  }

  query(query: string): string {
    return query.replace(/(?<=[?&])([^=&]+)=([^&]+)/g, (pair, spelled: string, value: string) => {
      const [[name, plain]] = new URLSearchParams(pair);
      const filled = isCallerField(name) ? this.#filled(plain) : plain;
      return `${spelled}=${filled === plain ? value : encodeURIComponent(filled)}`;
    });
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

/** What was put into a request, for the work on its response. */
export interface Attached {
  secret: Secret;
  value: string;
}
