/** Tells a stranger's login from the policy's own secret, so that an agent cannot upload to another's account. */
import { Buffer } from "node:buffer";
import type { Header } from "../http/message.ts";
import { isCallerField, isLoginHeader } from "./names.ts";
import type { KnownSecret } from "./scanner.ts";

/** A run that could be a credential of its own. */
const TOKEN = /[\w+/=-]{20,}/;

/** The user and password of a Basic login, with what stands before them. */
export function basicLogin(value: string): { scheme: string; login: string } | undefined {
  const [, scheme, encoded] = /^(Basic +)(\S+)$/i.exec(value) ?? [];
  return encoded ? { scheme, login: Buffer.from(encoded, "base64").toString("latin1") } : undefined;
}

/** A cookie is never foreign: clients send back whatever a host sets, so it is dropped and not refused. */
export function isForeignHeader([name, value]: Header, own: KnownSecret[]): boolean {
  return value !== "" && isLoginHeader(name) && !/^cookie$/i.test(name) &&
    isForeign(basicLogin(value)?.login ?? value, own);
}

/** A value that was too long to read is in doubt. */
export function isForeignField(name: string, value: string | undefined, own: KnownSecret[]): boolean {
  if (value === undefined) return true;
  // Short values under these two names are ordinary data, such as a project's key.
  const ordinary = value === "" || (/^(?:key|token)$/i.test(name) && !TOKEN.test(value));
  return isCallerField(name) && !ordinary && isForeign(value, own);
}

function isForeign(login: string, own: KnownSecret[]): boolean {
  const rest = own.reduce(
    (rest, { placeholder, value }) => rest.replaceAll(placeholder, " ").replaceAll(value, " "),
    login,
  );
  // An address is the usual user name beside a token, and can be long.
  return rest === login || TOKEN.test(rest.replace(/^[^:@]{1,64}@[^:]+:/, ""));
}
