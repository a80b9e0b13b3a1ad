/** Who is calling. A login is needed even on loopback, since the agent may share the machine. */
import type { Context } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import { join } from "node:path";
import type { Sql } from "postgres";
import { OWNER, type Person } from "../people/roles.ts";
import { beginSession, endSession, personOfSession, SESSION_SECONDS } from "../people/sessions.ts";
import { userByToken } from "../people/users.ts";
import { newToken, tokenHash } from "../policy/tokens.ts";
import { OwnerSessions } from "./owner_sessions.ts";

export class Logins {
  #tokenHash: string;
  /** Of the link that `serve` prints, until it has been used. */
  #codeHash?: string;
  #ownerSessions: OwnerSessions;
  #sql: () => Promise<Sql>;

  constructor(adminToken: string, code: string, home: string, sql: () => Promise<Sql>) {
    this.#ownerSessions = new OwnerSessions(join(home, "logins"), adminToken);
    this.#tokenHash = tokenHash(adminToken);
    this.#codeHash = tokenHash(code);
    this.#sql = sql;
  }

  async identify(context: Context): Promise<Person | undefined> {
    const authorization = context.req.header("authorization");
    if (authorization !== undefined) return await this.byToken(/^Bearer +(\S+)$/i.exec(authorization)?.[1] ?? "");
    const session = getCookie(context, cookieName(context));
    if (!session) return undefined;
    return this.#ownerSessions.has(session) ? OWNER : await personOfSession(await this.#sql(), session);
  }

  async byToken(token: string): Promise<Person | undefined> {
    return tokenHash(token) === this.#tokenHash ? OWNER : await userByToken(await this.#sql(), token);
  }

  byCode(code: string): Person | undefined {
    if (tokenHash(code) !== this.#codeHash) return undefined;
    this.#codeHash = undefined;
    return OWNER;
  }

  /** `token` is the one that the person logged in with, if any. */
  async begin(context: Context, person: Person, token?: string): Promise<void> {
    const session = newToken();
    if (person === OWNER) this.#ownerSessions.add(session);
    else await beginSession(await this.#sql(), session, person, token);
    setCookie(context, cookieName(context), session, {
      httpOnly: true,
      sameSite: "Strict",
      secure: overTls(context),
      maxAge: SESSION_SECONDS,
    });
  }

  async end(context: Context): Promise<void> {
    const session = deleteCookie(context, cookieName(context));
    if (!session) return;
    if (this.#ownerSessions.has(session)) this.#ownerSessions.delete(session);
    else await endSession(await this.#sql(), session);
  }
}

/** Cookies know nothing of ports, and one machine may run several proxies. */
export function cookieName({ req }: Context): string {
  return `crabtrap_${new URL(req.url).port}`;
}

function overTls({ req }: Context): boolean {
  return req.header("x-forwarded-proto") === "https";
}
