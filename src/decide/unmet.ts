/** Says which condition a request fails, where the rules for its URL do not show that. */
import { type Misfit, misfitOf } from "../policy/git_condition.ts";
import type { Rule } from "../policy/rules.ts";
import { pushOf } from "../request/git/push.ts";
import type { RequestView } from "../request/view.ts";
import { isUndeclaredJson, meets, UNDECLARED_JSON } from "./near_rules.ts";

/** A ref's name and an option are the agent's text, so they are left to the record. */
const MISFITS: Record<Misfit, string> = {
  ref: "does not list every ref of this push",
  create: 'does not allow the change "create"',
  update: 'does not allow the change "update"',
  force: 'does not allow the change "force" (the push is not shown to be a fast-forward)',
  delete: 'does not allow the change "delete"',
  option: 'does not list this push\'s -o under "options"',
};

/** `rules` are the allows that take its URL and method, and whose conditions do not hold. */
export function unmetConditions(request: RequestView, rules: Rule[]): string {
  const met = isUndeclaredJson(request) && rules.find(({ when }) => when?.json && meets(when, request));
  if (met) return `The rule "${met.name}" would take it, but ${UNDECLARED_JSON}`;
  const push = pushOf(request.held);
  const misfits = rules.flatMap(({ name, when }) => {
    const misfit = push && when?.git && misfitOf(when.git, push);
    return misfit ? [{ name, misfit }] : [];
  });
  const nearest = misfits.find(({ misfit }) => misfit !== "ref") ?? misfits[0];
  if (nearest) return `The rule "${nearest.name}" ${MISFITS[nearest.misfit]}.`;
  const { size } = new Set(rules.map(({ name }) => name));
  return size === 1
    ? `The rule "${rules[0].name}" takes its URL, but its conditions do not hold.`
    : `${size} rules take its URL, but the conditions of none hold.`;
}
