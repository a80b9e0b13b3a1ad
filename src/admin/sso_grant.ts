/** The role that a provider's claims give a person. */
import { type Grant, strongest } from "../people/roles.ts";
import type { SsoSettings } from "./sso_settings.ts";

export type Claims = Record<string, unknown>;
type Mapping = Pick<SsoSettings, "roles" | "groupsClaim">;

/** Keys of the roles that name no group. */
export const BY_ADDRESS = /^(?:email|domain):/;
const GOOGLE = /^(?:https:\/\/)?accounts\.google\.com$/;

/** A name with dots may also be a path, as Keycloak's `realm_access.roles` is. */
export function groupsOf(claims: Claims, { groupsClaim }: Mapping): string[] | undefined {
  const found = claims[groupsClaim] ??
    groupsClaim.split(".").reduce<unknown>((at, key) => (at as Claims | undefined)?.[key], claims);
  return found === undefined ? undefined : [found].flat().map(String);
}

/** Entra ID leaves out all groups of a person who has over 200, and says so in their place. */
export const hasTooManyGroups = (claims: Claims): boolean =>
  claims.hasgroups !== undefined || (claims._claim_names as Claims | undefined)?.groups !== undefined;

/** Some providers send the flag as a string. */
const isVerified = ({ email_verified, xms_edov }: Claims): boolean =>
  `${email_verified}` === "true" || `${xms_edov}` === "true";

/** Anyone might claim an address that is not verified, so the provider's id then goes with it. */
export function nameOf(claims: Claims): string {
  const { sub, email, preferred_username } = claims;
  if (email && isVerified(claims)) return `sso:${email}`;
  return email || preferred_username ? `sso:${email || preferred_username} (${sub})` : `sso:${sub}`;
}

/** The `email:` and `domain:` keys that the provider vouches for. */
function addressKeys(claims: Claims): string[] {
  const { iss, email, hd } = claims;
  if (typeof email !== "string" || !isVerified(claims)) return [];
  const address = email.toLowerCase();
  const domain = address.slice(address.lastIndexOf("@") + 1);
  if (!GOOGLE.test(`${iss}`)) return [`email:${address}`, `domain:${domain}`];
  // Anyone who once had a company's address can keep a private Google account under it. Only `hd` shows that it is theirs.
  if (typeof hd === "string") return [`email:${address}`, `domain:${hd.toLowerCase()}`];
  return domain === "gmail.com" ? [`email:${address}`] : [];
}

export function grantOf(claims: Claims, mapping: Mapping): Grant | undefined {
  const groups = (groupsOf(claims, mapping) ?? []).filter((group) => !BY_ADDRESS.test(group));
  return strongest([...groups, ...addressKeys(claims)].flatMap((key) => mapping.roles.get(key) ?? []));
}

/** The end of a sentence that begins with the person's name. */
export function whyNoGrant(claims: Claims, mapping: Mapping): string {
  const groups = groupsOf(claims, mapping);
  if (!groups && hasTooManyGroups(claims)) {
    return "is in more than 200 groups, so Entra ID sent none of them. An admin must limit the groups claim to " +
      "the groups that are assigned to the application, or use app roles with CRABTRAP_OIDC_GROUPS_CLAIM=roles.";
  }
  const sent = groups
    ? `The provider sent these: ${groups.join(", ") || "none"}.`
    : `The provider sent no claim "${mapping.groupsClaim}".`;
  const unverified = [...mapping.roles.keys()].some((key) => BY_ADDRESS.test(key)) && addressKeys(claims).length === 0;
  return `is in no group that has a role here. ${sent}${
    unverified ? " It does not vouch for the address, either." : ""
  } Ask an admin for a role.`;
}
