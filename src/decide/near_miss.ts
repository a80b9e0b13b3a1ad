/** Says why an allow rule that looks as if it should take a request does not. */
import type { Policy } from "../policy/policy.ts";
import { type Rule, takes } from "../policy/rules.ts";
import { headOverrides, overriddenPaths } from "../request/overrides.ts";
import { broadReadings, narrowReading } from "../request/path.ts";
import type { RequestView } from "../request/view.ts";
import { nearRules } from "./near_rules.ts";
import { unmetConditions } from "./unmet.ts";

/** A sentence, or nothing. */
export function nearMiss(request: RequestView, { rules }: Policy): string | undefined {
  const { url, notes } = request;
  const allowing = (path: string): Rule | undefined => nearRules(request, rules, path)[0];
  const [methods, paths] = [headOverrides(request), overriddenPaths(request)];
  const rule = allowing(url.path);
  if (rule) {
    const overridden = paths.length > 0 || !takes(rule, request, [...methods, ...notes.overrides ?? []]);
    return overridden
      ? `The rule "${rule.name}" takes its URL, but the request asks the origin to use another method or path.`
      : unmetConditions(request, nearRules(request, rules));
  }
  if (!narrowReading(url.path)) {
    const meant = allowing(
      `/${broadReadings(url.path)[0].filter((segment) => !/^\.*$|[\\;]/.test(segment)).join("/")}`,
    );
    return meant && `The rule "${meant.name}" does not take it, since an origin could read its path as another.`;
  }
  const split = /%2f/i.test(url.path) ? allowing(url.path.replace(/%2f/gi, "/")) : undefined;
  return split && `The rule "${split.name}" does not take it, since %2F stays inside its segment. ` +
      "A glob with %2F* in that place would.";
}
