/** One eval run: its progress, then what changed. */
import type { Result } from "../../eval/result.ts";
import type { Summary } from "../../eval/run.ts";
import type { FullRun } from "../../eval/runs.ts";
import { get, refresh, send, type Visit } from "./api.ts";
import { attempt, type Child, fill, h } from "./dom.ts";
import { ACTIONS, anyOf, choice, filters, METHODS, urlSearch } from "./filters.ts";
import { count, moment, percent } from "./format.ts";
import { pagedTable } from "./paging.ts";
import { badge, bar, button, card, code, type Column, figures, heading, link, muted, table } from "./parts.ts";
import { may } from "./person.ts";

const POLL_MS = 400;
const TOP = 25;

const COLUMNS: Column<Result>[] = [
  ["Was", (row) => badge(row.original)],
  ["Draft", (row) => badge(row.change === "error" ? "error" : row.decision)],
  [
    "Request",
    ({ id, method, url }) => id ? link(`#/requests/${id}`, h("b", {}, method), " ", url) : `${method} ${url}`,
    "wide mono",
  ],
  ["Why", (row) => [row.decided_by, " ", muted(row.rule ?? row.reason)], "why extra"],
];

export async function evalRun({ id, query, signal }: Visit): Promise<Child> {
  const path = `/api/evals/${encodeURIComponent(id)}`;
  const run = await get<FullRun>(path, {}, signal);
  const title = heading(`Eval #${run.id}`, muted(`${moment(run.started_at)} UTC`), badge(run.status));
  if (run.status === "running") return [title, progress(path, run, signal)];

  const results = await pagedTable(COLUMNS, async (cursor) => {
    const page = await get<{ results: Result[]; next: string | null }>(`${path}/results`, { ...query, cursor }, signal);
    return { rows: page.results, next: page.next };
  }, "No request is in this slice. Widen the filters to see more.");
  return [
    title,
    run.error && card("Why it ended", run.error),
    run.summary && summary(run.summary),
    h("details", { class: "card" }, h("summary", {}, "The draft"), code(run.policies.draft)),
    h("h2", {}, "Requests"),
    filters(
      `#/evals/${run.id}`,
      urlSearch(query),
      choice("agreement", "Agreement", anyOf("Changed or not", ["changed", "same"]), query),
      choice("original", "Original decision", anyOf("Any original decision", ACTIONS), query),
      choice("method", "Method", METHODS, query),
    ),
    results.element,
  ];
}

function progress(path: string, run: FullRun, signal: AbortSignal): Child {
  const state = h("div");
  attempt(async () => {
    while (run.status === "running") {
      fill(state, bar(run.done, run.total), h("p", {}, `${count(run.done)} of ${count(run.total)} requests`));
      await new Promise((wake) => setTimeout(wake, POLL_MS));
      run = await get<FullRun>(path, {}, signal);
    }
    refresh();
  });
  return card(["Replaying", may("admin") && button("Cancel", () => send("POST", `${path}/cancel`))], state);
}

function summary(summary: Summary): Child {
  const { total, labels, changes, widened, tests, unmatched_rules } = summary;
  const share = (
    name: string,
    part: number,
  ): [string, string, string] => [name, count(part), `${percent(part, total)} of ${count(total)}`];
  return [
    figures(
      share("Same", summary.same),
      share("Newly allowed", summary.newly_allowed),
      share("Newly denied", summary.newly_denied),
      share("Newly asked", summary.newly_asked),
      share("Errors", summary.errors),
      ["Judge rate", percent(summary.judge_rate), `${count(summary.judge_calls)} calls made`],
    ),
    labels.total > 0 && h("p", {}, `The draft agrees with ${count(labels.agreed)} of ${count(labels.total)} labels.`),
    card(
      ["What changed", changes.length > TOP && muted(`${TOP} of ${count(changes.length)} endpoints`)],
      table(
        [
          ["Change", (row) => badge(row.change)],
          ["Endpoint", (row) => row.endpoint, "wide mono"],
          ["For example", (row) => muted(row.examples[0]?.reason), "why extra"],
          ["Requests", (row) => count(row.count), "number"],
        ],
        changes.slice(0, TOP),
        "The draft changes no decision.",
      ),
    ),
    widened.length > 0 && card("What the draft widens", h("ul", {}, widened.map(({ text }) => h("li", {}, text)))),
    tests.length > 0 && card(
      "The draft's tests",
      table([
        ["Result", (test) => badge(test.result)],
        ["Test", (test) => test.name ?? test.request, "wide mono"],
        ["Expected", (test) => badge(test.expect), "extra"],
        ["Got", (test) => [test.decision, " ", muted(test.reason)], "why extra"],
      ], tests),
    ),
    unmatched_rules.length > 0 &&
    card("Rules that matched nothing", h("ul", { class: "mono" }, unmatched_rules.map((rule) => h("li", {}, rule)))),
  ];
}
