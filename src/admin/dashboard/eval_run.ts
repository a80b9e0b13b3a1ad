/** One eval run: its progress, then what changed. */
import type { Result } from "../../eval/result.ts";
import type { Summary } from "../../eval/run.ts";
import type { FullRun } from "../../eval/runs.ts";
import { get, type Query, send, type Visit } from "./api.ts";
import { type Child, component, h } from "./dom.ts";
import { replayed, sliceLink } from "./evals.ts";
import { ACTIONS, anyOf, chips, choice, filters, METHODS, textFilter } from "./filters.ts";
import { count, moment, percent, several } from "./format.ts";
import { useLoad } from "./hooks.ts";
import { pagedTable, usePages } from "./paging.ts";
import { badge, bar, button, card, code, figures, heading, link, muted, shown, warning } from "./parts.ts";
import { may } from "./state.ts";
import { type Column, table } from "./table.ts";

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
  ["Why", ({ reason }) => muted(reason), "why"],
];

export const evalRun = component(({ id, query, entry }: Visit): Child => {
  const path = `/api/evals/${encodeURIComponent(id)}`;
  const loaded = useLoad(
    path,
    (signal) => get<FullRun>(path, {}, signal),
    ({ status }) => status === "running" && POLL_MS,
  );
  const cancel = () => send("POST", `${path}/cancel`).then(loaded.reload);
  return shown(loaded, (run) => [
    heading(`Eval #${run.id}`, muted(`${moment(run.started_at)} UTC`), badge(run.status)),
    scope(run),
    run.status === "running"
      ? card(
        ["Replaying", may("admin") && button("Cancel", cancel)],
        bar(run.done, run.total),
        h("p", {}, `${count(run.done)} of ${several(run.total, "request")}`),
      )
      : [
        run.status !== "done" && card("Why it ended", run.error ?? "The process that ran it has ended."),
        run.summary && summary(run, run.summary),
        h("details", { class: "card" }, h("summary", {}, "The draft"), code(run.policies.draft)),
        results({ path, query, entry }),
      ],
  ]);
});

function scope(run: FullRun): Child {
  const { method, url, original, agreement, decision } = run.about.chosen as Query;
  return [
    h("p", {}, `${replayed(run)}; against ${run.about.draft}, compared with ${run.about.base ?? "what was logged"}.`),
    (method || url || original || agreement || decision) &&
    warning("This run is of a slice. The draft may change other requests too, and no number here counts them."),
  ];
}

const results = component(({ path, query, entry }: Omit<Visit, "id"> & { path: string }): Child => {
  const pages = usePages(`${entry} results`, async (cursor, signal) => {
    const page = await get<{ results: Result[]; next: string | null }>(`${path}/results`, { ...query, cursor }, signal);
    return { rows: page.results, next: page.next };
  });
  const here = path.replace("/api", "#");
  return [
    h("h2", {}, "Requests"),
    filters(
      here,
      query,
      textFilter({ name: "url", label: "Search URLs", query }),
      choice("agreement", "Agreement", anyOf("Changed or not", ["changed", "same"]), query),
      choice("original", "Original decision", anyOf("Any original decision", ACTIONS), query),
      choice("method", "Method", METHODS, query),
      chips(here, query, ["change", "endpoint"]),
    ),
    shown(
      pages,
      (page) => pagedTable(COLUMNS, page, pages, "No request is in this slice. Widen the filters to see more."),
    ),
  ];
});

function summary(run: FullRun, summary: Summary): Child {
  const { total, labels, changes, widened, tests, unmatched_rules } = summary;
  const share = (
    name: string,
    part: number,
    slice: Query,
  ): [string, Child, string] => [
    name,
    sliceLink(run, part, slice),
    total > 0 ? `${percent(part, total)} of ${count(total)}` : "",
  ];
  return [
    figures(
      share("Same", summary.same, { agreement: "same" }),
      share("Newly allowed", summary.newly_allowed, { change: "newly_allowed" }),
      share("Newly denied", summary.newly_denied, { change: "newly_denied" }),
      share("Newly asked", summary.newly_asked, { change: "newly_asked" }),
      share("Errors", summary.errors, { change: "error" }),
      ["Judge rate", percent(summary.judge_rate), `${several(summary.judge_calls, "call")} made`],
    ),
    labels.total > 0 && h("p", {}, `The draft agrees with ${count(labels.agreed)} of ${count(labels.total)} labels.`),
    card(
      ["What changed", changes.length > TOP && muted(`${TOP} of ${count(changes.length)} endpoints`)],
      table(
        [
          ["Change", ({ change }) => badge(change)],
          ["Endpoint", ({ endpoint }) => endpoint, "wide mono"],
          ["For example", ({ examples }) => muted(examples[0]?.reason), "why"],
          ["Requests", ({ count, change, endpoint }) => sliceLink(run, count, { change, endpoint }), "number"],
        ],
        changes.slice(0, TOP),
        "The draft changes no decision among these requests.",
      ),
    ),
    widened.length > 0 && card("What the draft widens", h("ul", {}, widened.map(({ text }) => h("li", {}, text)))),
    tests.length > 0 && card(
      "The draft's tests",
      table([
        ["Result", (test) => badge(test.result)],
        ["Test", (test) => test.name ?? test.request, "wide mono"],
        ["Expected", (test) => badge(test.expect)],
        ["Got", (test) => [test.decision, " ", muted(test.reason)], "why"],
      ], tests),
    ),
    unmatched_rules.length > 0 &&
    card("Rules that matched nothing", h("ul", { class: "mono" }, unmatched_rules.map((rule) => h("li", {}, rule)))),
  ];
}
