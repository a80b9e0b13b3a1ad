/** The thread that reads policies for a reload. It hands over their rules in pages. */
import { type PolicyData, readPolicies } from "../policy/policy.ts";
import { giveWay } from "./priority.ts";
import { serveThread } from "./threads.ts";

let policies: PolicyData[] = [];

const calls = {
  /** Returns how many there are. */
  read: (paths: string[]) => (policies = readPolicies(paths)).length,
  withoutRules: (index: number): PolicyData => ({ ...policies[index], rules: [] }),
  nextRules: (index: number, count: number) => policies[index].rules.splice(0, count),
  stop: () => Promise.resolve(),
};

export type PoliciesThread = typeof calls;

giveWay();
serveThread(calls);
