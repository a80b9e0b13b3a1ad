/** What every page shares. */
import type { Approval } from "../../people/approvals.ts";
import type { Person, Role } from "../../people/roles.ts";

const ROLES: Role[] = ["viewer", "reviewer", "admin"];

interface State {
  /** Null when nobody is logged in. */
  person?: Person | null;
  /** The approvals that wait, without their bodies. */
  waiting?: Approval[];
  /** Why the last thing that the person asked for failed. */
  problem?: string;
  unreachable?: boolean;
}

export const state: State = {};

/** Draws the page again. */
export function update(changes: State = {}): void {
  Object.assign(state, changes);
  dispatchEvent(new Event("update"));
}

/** The API enforces roles; pages only leave out what it would refuse. */
export const may = (role: Role): boolean => ROLES.indexOf(state.person!.role) >= ROLES.indexOf(role);

/** For what concerns every agent. */
export const mayAll = (): boolean => may("admin") && !state.person!.agents;
