/** Requests, newest first, as they arrive. */
import { useMemo } from "preact/hooks";
import type { Code, Decider } from "../../policy/decision.ts";
import type { Listed } from "../../traffic/search.ts";
import { address, get, type Query, type Visit } from "./api.ts";
import { type Child, component, h } from "./dom.ts";
import { ACTIONS, anyOf, chips, choice, filters, METHODS, PERIODS, textFilter, useAgents } from "./filters.ts";
import { count, duration, moment } from "./format.ts";
import { useFrozen, useKept, useLoad, usePointing } from "./hooks.ts";
import { stillMatches, useArrivals } from "./live.ts";
import { type Page, pagedTable, usePages } from "./paging.ts";
import { badge, button, command, counted, heading, link, muted, shown } from "./parts.ts";
import { state } from "./state.ts";
import type { Column } from "./table.ts";

const DECIDERS: Decider[] = ["rule", "judge", "guard", "person", "observe", "fallback"];
const LABELS = {
  "": "Any label",
  allow: "Should allow",
  deny: "Should deny",
  any: "Labelled",
  none: "Not labelled",
};
const LINKED = ["job", "endpoint", "rule", "rule_action", "counted_as", "url", "until", "first_id", "last_id"];

const COLUMNS: Column<Listed>[] = [
  ["Time (UTC)", ({ time }) => muted(moment(time).slice(5))],
  ["Agent", ({ agent }) => agent],
  [
    "Decision",
    (
      { decision, quiet, label },
    ) => [
      badge(decision, quiet ? "quiet" : undefined),
      label && h("span", { class: "label", "data-label": label, title: `Labelled: should ${label}` }),
    ],
  ],
  [
    "Request",
    ({ id, decision, method, url, operation }) =>
      link(
        decision === "ask" ? "#/approvals" : `#/requests/${id}`,
        h("b", {}, method),
        " ",
        url,
        operation && [" ", h("b", {}, operation)],
      ),
    "wide mono",
  ],
  [
    "Why",
    (row) => row.decision === "allow" || row.quiet ? muted(row.code === "rule" ? row.rule : row.reason) : row.reason,
    "why",
  ],
  ["Status", ({ status }) => status ?? "–", "number"],
  ["Took", ({ duration_ms }) => duration(duration_ms), "number"],
];

async function readPage(query: Query, signal?: AbortSignal): Promise<Page<Listed>> {
  const { requests, next } = await get<{ requests: Listed[]; next: string | null }>("/api/requests", query, signal);
  return { rows: requests, next };
}

export const traffic = component(({ query, entry }: Visit): Child => {
  const [paused, setPaused] = useKept("paused", false);
  const [pointing, listeners] = usePointing();
  const [turn, setTurn] = useKept(`${entry} turn`, 0);
  const key = `${entry} ${turn}`;
  const onlyHeld = query.decision === "ask";
  const follows = !query.until && !query.last_id;

  const pages = usePages(
    key,
    (cursor, signal) => onlyHeld ? Promise.resolve({ rows: [], next: null }) : readPage({ ...query, cursor }, signal),
  );
  const arrivals = useArrivals(key, follows && !onlyHeld ? query : undefined, () => readPage(query));
  const held = useLoad(
    `${address("held", query)} ${state.waiting?.map(({ id }) => id)}`,
    async (signal) =>
      follows && (onlyHeld || !query.decision) ? (await readPage({ ...query, decision: "ask" }, signal)).rows : [],
  );

  const now = useMemo(() => {
    const logged = new Map([...pages.value?.rows.map((row) => [row.id, row] as const) ?? [], ...arrivals.rows]);
    // An old request that ends belongs on a page that has not been read yet.
    const oldest = pages.value?.next ?? "";
    const rows = [...logged.values()].filter((row) => row.id >= oldest && stillMatches(row, query));
    return { logged, rows: onlyHeld ? held.value ?? [] : rows.sort((a, b) => a.id < b.id ? 1 : -1) };
  }, [pages.value, arrivals.rows, held.value]);
  // While a person points or has paused, rows change in place, and none comes or goes. A new page or filter still shows.
  const steady = useFrozen(now.rows, (paused && !onlyHeld) || pointing || pages.loading, pages.value);
  const rows = steady.map((row) => now.logged.get(row.id) ?? row);
  const waiting = held.value?.length ?? 0;
  const newer = Math.max(0, now.rows.length - rows.length) + arrivals.missed;
  const gap = Boolean(
    pages.value && arrivals.readTo && arrivals.readTo > (pages.value.rows[0]?.id ?? pages.value.next ?? ""),
  );

  return [
    heading(
      "Traffic",
      // They are in no count of logged requests, so they have a list of their own.
      !onlyHeld && waiting > 0 &&
        counted(waiting, { ...query, decision: "ask" }, `${count(waiting)} waiting for a person`),
      !pages.loading && (newer > 0 || gap) &&
        button(
          gap ? "Some requests are missing: read the list again" : `Show ${count(newer)} newer`,
          () => setTurn((turn) => turn + 1),
        ),
      follows && [
        h("span", { role: "status" }, badge(paused ? "paused" : onlyHeld ? "live" : arrivals.state ?? "connecting")),
        button(paused ? "Resume" : "Pause", () => setPaused((paused) => !paused)),
      ],
    ),
    controls({ query }),
    h(
      "div",
      listeners,
      shown(pages, ({ next }) => pagedTable(COLUMNS, { rows, next }, pages, nothing(query))),
    ),
  ];
});

const nothing = (query: Query): Child =>
  Object.keys(query).length > 0
    ? ["No request matches. ", link("#/traffic", "Clear the filters"), "."]
    : ["No requests yet. Start an agent with ", command("crabtrap run -- COMMAND"), " and they appear here."];

const controls = component(({ query }: { query: Query }): Child => {
  const { value: codes = [] } = useLoad(
    "codes",
    async (signal) => (await get<{ codes: Code[] }>("/login/options", {}, signal)).codes,
  );
  return filters(
    "#/traffic",
    query,
    textFilter({ name: "q", label: "Search an id, URL, tool or row", query }),
    choice("agent", "Agent", anyOf("All agents", useAgents()), query),
    choice("decision", "Decision", anyOf("Any decision", ACTIONS), query),
    choice("decided_by", "Decided by", anyOf("Any decider", DECIDERS), query),
    choice("code", "Code", anyOf("Any code", codes), query),
    choice("method", "Method", METHODS, query),
    choice("label", "Label", LABELS, query),
    choice("since", "Period", PERIODS, query),
    chips("#/traffic", query, LINKED),
  );
});
