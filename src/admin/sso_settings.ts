/** The settings of single sign-on. This file loads no client, so they can be checked at the start. */
import * as z from "zod";
import { UserError } from "../errors.ts";
import { type Grant, ROLES } from "../people/roles.ts";
import { isLoopback } from "../policy/addresses.ts";
import { BY_ADDRESS } from "./sso_grant.ts";

export interface SsoSettings {
  issuer: string;
  /** The parent proxy through which the provider is reached. */
  proxy?: string;
  clientId: string;
  clientSecret: string;
  scopes: string;
  groupsClaim: string;
  /** By a group's name, `email:ADDRESS` or `domain:NAME`. */
  roles: Map<string, Grant>;
  /** Where people open the dashboard. */
  origin: string;
}

const NEEDED = ["ISSUER", "CLIENT_ID", "CLIENT_SECRET", "ROLES"];
const OPTIONAL = ["GROUPS_CLAIM", "SCOPES"];

const GRANT = z.union([
  z.enum(ROLES).transform((role) => ({ role })),
  z.strictObject({ role: z.enum(ROLES), agents: z.array(z.string().min(1)).min(1).optional() }),
]);

export function readSsoSettings(env: Record<string, string>, publicUrl?: string): SsoSettings | undefined {
  const get = (name: string): string => env[`CRABTRAP_OIDC_${name}`]?.trim() ?? "";
  if (![...NEEDED, ...OPTIONAL].some(get)) return undefined;
  const missing = NEEDED.filter((name) => !get(name)).map((name) => `CRABTRAP_OIDC_${name}`);
  if (!publicUrl) missing.push("--public-url");
  if (missing.length > 0) throw new UserError(`Single sign-on also needs ${missing.join(", ")}.`);
  return {
    issuer: safeUrl(get("ISSUER"), "CRABTRAP_OIDC_ISSUER").href,
    clientId: get("CLIENT_ID"),
    clientSecret: get("CLIENT_SECRET"),
    scopes: `openid ${get("SCOPES") || "email profile"}`,
    groupsClaim: get("GROUPS_CLAIM") || "groups",
    roles: readRoles(get("ROLES")),
    origin: safeUrl(publicUrl!, "--public-url").origin,
  };
}

function safeUrl(text: string, name: string): URL {
  const url = URL.parse(text);
  if (url?.protocol === "https:") return url;
  if (url?.protocol === "http:" && isLoopback(url.hostname.replace(/[[\]]/g, ""))) return url;
  throw new UserError(`For single sign-on, ${name} must be an https URL, or an http one on loopback.`);
}

function readRoles(text: string): Map<string, Grant> {
  try {
    const written = Object.entries(z.record(z.string(), GRANT).parse(JSON.parse(text)));
    const roles = new Map(written.map(([key, grant]) => [BY_ADDRESS.test(key) ? key.toLowerCase() : key, grant]));
    if (roles.size > 0) return roles;
  } catch {
    // The example below says more than either parser would.
  }
  throw new UserError(
    "CRABTRAP_OIDC_ROLES must be JSON that maps groups, email:ADDRESS or domain:NAME to viewer, reviewer or admin, such as " +
      '{"platform":"admin","support":{"role":"reviewer","agents":["helpdesk"]}}',
  );
}
