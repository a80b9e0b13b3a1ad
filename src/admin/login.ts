/** Who is calling. A login is needed even on loopback, since the agent may share the machine. */
import type { Context } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import { LRUCache } from "lru-cache";
import { newToken, tokenHash } from "../policy/tokens.ts";

const SESSION_SECONDS = 12 * 3600;

export interface Person {
  name: string;
}

const OWNER: Person = { name: "admin" };

export class Logins {
  #tokenHash: string;
  /** Of the link that `serve` prints, until it has been used. */
  #codeHash?: string;
  #sessions = new LRUCache<string, Person>({ max: 10_000, ttl: SESSION_SECONDS * 1000 });

  constructor(adminToken: string, code: string) {
    this.#tokenHash = tokenHash(adminToken);
    this.#codeHash = tokenHash(code);
  }

  identify(context: Context): Person | undefined {
    const authorization = context.req.header("authorization");
    if (authorization !== undefined) return this.byToken(/^Bearer +(\S+)$/i.exec(authorization)?.[1] ?? "");
    return this.#sessions.get(tokenHash(getCookie(context, cookieName(context)) ?? ""));
  }

  byToken(token: string): Person | undefined {
    return tokenHash(token) === this.#tokenHash ? OWNER : undefined;
  }

  byCode(code: string): Person | undefined {
    if (tokenHash(code) !== this.#codeHash) return undefined;
    this.#codeHash = undefined;
    return OWNER;
  }

  begin(context: Context, person: Person): void {
    const session = newToken();
    this.#sessions.set(tokenHash(session), person);
    const secure = context.req.header("x-forwarded-proto") === "https";
    setCookie(context, cookieName(context), session, {
      httpOnly: true,
      sameSite: "Strict",
      secure,
      maxAge: SESSION_SECONDS,
    });
  }

  end(context: Context): void {
    this.#sessions.delete(tokenHash(deleteCookie(context, cookieName(context)) ?? ""));
  }
}

/** Cookies know nothing of ports, and one machine may run several proxies. */
function cookieName({ req }: Context): string {
  return `crabtrap_${new URL(req.url).port}`;
}
