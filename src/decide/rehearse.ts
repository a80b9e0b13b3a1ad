import { Buffer } from "node:buffer";
import { withoutHeaders } from "../http/message.ts";
import { type Decision, type LeakMode, Refusal } from "../policy/decision.ts";
import type { Policy } from "../policy/policy.ts";
import { UnreadableBody } from "../request/body.ts";
import type { RequestView } from "../request/view.ts";
import { decide, type Judging } from "./decide.ts";
import { mayReach, privateAddress, unreadable } from "./guards.ts";
import { OutboundScanner } from "./outbound_scanner.ts";

/** What live traffic would get, for a request that is not sent: its decision, then the scan on its way out. */
export async function rehearse(request: RequestView, policy: Policy, judge?: Judging): Promise<Decision> {
  const decision = await decide(request, policy, judge);
  if (decision.decision !== "allow") return decision;
  if (request.source.findings) return refusedOnItsWay(request, policy, decision.leaks) ?? decision;
  const { content } = await request.source.read(Infinity);
  const decoded = typeof content === "string";
  try {
    await new OutboundScanner(request, policy, decision.leaks).request({
      method: request.method,
      target: request.url.path + request.url.query,
      headers: decoded ? withoutHeaders(request.headers, "content-encoding") : request.headers,
      body: decoded ? Buffer.from(content) : content,
      trailers: [],
    });
    return decision;
  } catch (error) {
    if (error instanceof Refusal) return error.decision;
    throw error;
  }
}

/** What a record notes of the checks that come after a decision. */
function refusedOnItsWay(request: RequestView, policy: Policy, leaks?: LeakMode): Decision | undefined {
  const { url, notes: { unsearchable, addresses = [] } } = request;
  if (unsearchable && leaks !== "allow") {
    return unreadable(request, new UnreadableBody("its encoding cannot be undone"));
  }
  const reachable = addresses.length === 0 || addresses.some((address) => mayReach(policy, url, address));
  return reachable ? undefined : privateAddress(url, addresses[0]);
}
