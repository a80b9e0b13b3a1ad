/** What makes an eval fail. */
import type { Summary } from "./run.ts";

export const FAILURES = {
  allowed: (summary) => summary.newly_allowed,
  denied: (summary) => summary.newly_denied,
  asked: (summary) => summary.newly_asked,
  widened: ({ widened }) => widened.length,
  labels: ({ labels }) => labels.total - labels.agreed,
  tests: ({ tests }) => tests.filter(({ result }) => result === "failed").length,
  errors: (summary) => summary.errors,
} satisfies Record<string, (summary: Summary) => number>;

export type Failure = keyof typeof FAILURES;
