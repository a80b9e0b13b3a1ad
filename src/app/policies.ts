import { causeOf, UserError } from "../errors.ts";
import { compilePolicy, type Policy } from "../policy/policy.ts";
import type { PoliciesThread } from "./policies_thread.ts";
import { startThread } from "./threads.ts";

const RULES_A_PAGE = 500;

/** As `loadPolicies`, without holding requests up: YAML is read on another thread, and rules are compiled in pages. */
export async function loadPoliciesAside(paths: string[], warn: (text: string) => void): Promise<Policy[]> {
  await using thread = await startThread<PoliciesThread>("policies", warn).catch((error) =>
    Promise.reject(new UserError(`Cannot read the policies: ${causeOf(error)}.`))
  );
  const policies: Policy[] = [];
  for (let index = 0, count = await thread.calls.read(paths); index < count; index++) {
    const policy = compilePolicy(await thread.calls.withoutRules(index));
    for (let page; (page = await thread.calls.nextRules(index, RULES_A_PAGE)).length > 0;) policy.rules.add(page);
    policies.push(policy);
  }
  return policies;
}
