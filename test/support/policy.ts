import { rehearse } from "../../src/decide/rehearse.ts";
import { parsePolicy } from "../../src/policy/policy.ts";
import { writtenRequest } from "../../src/request/view.ts";

export const policyOf = (content) =>
  parsePolicy(typeof content === "string" ? content : JSON.stringify(content), "agent.yaml");

/** Decides "METHOD URL", or a bare URL as a GET. */
export function decideText(policy, request, { headers = [], body = "", judge = undefined } = {}) {
  const [url, method = "GET"] = request.split(" ").reverse();
  return rehearse(writtenRequest(method, url, headers, body), policy, judge);
}

/** "allow", "deny" or "ask" where a rule decides, and otherwise who did. */
export async function ruling(policy, request, options = {}) {
  const { decision, decided_by } = await decideText(policyOf(policy), request, options);
  return decided_by === "rule" ? decision : decided_by;
}
