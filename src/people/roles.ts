/** Who may do what. */

/** Each may do all that those before it may. */
export const ROLES = ["viewer", "reviewer", "admin"] as const;
export type Role = typeof ROLES[number];

export interface Grant {
  role: Role;
  /** Without a list, every agent. */
  agents?: string[];
}

export interface Person extends Grant {
  name: string;
}

/** Whoever holds the admin token. */
export const OWNER: Person = { name: "admin", role: "admin" };

export function hasRole(grant: Grant, role: Role): boolean {
  return ROLES.indexOf(grant.role) >= ROLES.indexOf(role);
}

/** What belongs to no one agent is seen only by those who see them all. */
export function sees({ agents }: Grant, agent: string | undefined): boolean {
  return !agents || (agent !== undefined && agents.includes(agent));
}

/** The highest role, over only the agents for which that role was given. */
export function strongest(grants: Grant[]): Grant | undefined {
  const role = ROLES.findLast((role) => grants.some((grant) => grant.role === role));
  if (!role) return undefined;
  const scopes = grants.filter((grant) => grant.role === role).map(({ agents }) => agents);
  return scopes.every((agents) => agents !== undefined) ? { role, agents: [...new Set(scopes.flat())] } : { role };
}
