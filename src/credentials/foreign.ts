/** Tells a stranger's login from the policy's own secret, so that an agent cannot upload to another's account. */
import { Buffer } from "node:buffer";
import type { Header } from "../http/message.ts";
import { pathsAt } from "./defaults.ts";
import { isLoginHeader } from "./names.ts";
import { withoutSealed } from "./seal.ts";
import type { Secret } from "./vault.ts";

/** A run that could be a credential of its own. */
const TOKEN = /[\w+/=-]{20}/;

/** The user and password of a Basic login, with what stands before them. */
export function basicLogin(value: string): { scheme: string; login: string } | undefined {
  const [, scheme, encoded] = /^(Basic +)(\S+)$/i.exec(value) ?? [];
  return encoded ? { scheme, login: Buffer.from(encoded, "base64").toString("latin1") } : undefined;
}

/** A cookie is never foreign: clients send back whatever a host sets, so it is dropped and not refused. */
export function isForeignHeader([name, value]: Header, own: Secret[]): boolean {
  return value !== "" && isLoginHeader(name) && !/^cookie$/i.test(name) &&
    isForeign(basicLogin(value)?.login ?? value, own);
}

/** A value that was too long to read is in doubt. */
export function isForeignField(name: string, value: string | undefined, own: Secret[]): boolean {
  if (value === undefined) return true;
  // Short values under these two names are ordinary data, such as a project's key.
  const ordinary = value === "" || (/^(?:key|token)$/i.test(name) && !TOKEN.test(value));
  return !ordinary && isForeign(value, own);
}

/** Whether something else that could be a token stands where a secret goes. */
export function isForeignPath(path: string, host: string, own: Secret[]): boolean {
  return own.flatMap((secret) => pathsAt(secret, host)).some((template) => {
    const [before] = template.split("{}");
    const [segment] = path.slice(before.length).split("/", 1);
    return path.toLowerCase().startsWith(before.toLowerCase()) && segment.length >= 20 && isForeign(segment, own);
  });
}

/** A sealed placeholder is taken at its word here. One that does not open is refused when it is to be swapped. */
function isForeign(login: string, own: Secret[]): boolean {
  const ours = own.flatMap(({ placeholder, value }) => value ? [placeholder, value] : [placeholder]);
  const rest = ours.reduce((rest, known) => rest.replaceAll(known, " "), withoutSealed(login));
  // An address is the usual user name beside a token, and can be long.
  return rest === login || TOKEN.test(rest.replace(/^[^:@]{1,64}@[^:]+:/, ""));
}
