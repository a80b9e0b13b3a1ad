/** Requests, newest first, as they arrive. */
import type { AuditRecord } from "../../audit/record.ts";
import { address, get, loadedAgents, refresh, type Visit } from "./api.ts";
import { type Child, fill, h } from "./dom.ts";
import { ACTIONS, anyOf, choice, filters, METHODS, PERIODS, urlSearch } from "./filters.ts";
import { count, duration, moment } from "./format.ts";
import { pagedTable } from "./paging.ts";
import { badge, button, type Column, heading, link, muted, rowOf } from "./parts.ts";

/** Past this, arrivals are only counted, so that a page left open stays quick. */
const MAX_ARRIVALS = 1000;

const COLUMNS: Column<AuditRecord>[] = [
  ["Time (UTC)", (row) => muted(moment(row.time).slice(5)), "extra"],
  ["Agent", (row) => row.agent, "extra"],
  ["Decision", (row) => badge(row.decision)],
  ["Request", (row) => link(`#/requests/${row.id}`, h("b", {}, row.method), " ", row.url), "wide mono"],
  ["Why", (row) => [row.decided_by, " ", muted(row.rule ?? row.reason)], "why extra"],
  ["Status", (row) => row.status ?? "–", "number"],
  ["Took", (row) => duration(row.duration_ms), "number extra"],
  ["Label", (row) => row.label && badge(row.label), "extra"],
];

export async function traffic({ query, signal }: Visit): Promise<Child> {
  const listed = new Set<string>();
  const waiting: AuditRecord[] = [];
  const state = h("span", { class: "state", role: "status" });
  const newer = button("", refresh);
  let [arrivals, paused] = [0, false];
  let body: HTMLElement | undefined = undefined;
  newer.hidden = true;

  function show(): void {
    if (!body || paused) return;
    for (const row of waiting.splice(0)) if (!listed.has(row.id)) body.prepend(rowOf(COLUMNS, row));
  }

  // The list is read once the stream is open, so that no request falls between the two.
  if (!query.until) {
    await follow(address("/api/requests/stream", query), state, signal, (row) => {
      if (++arrivals <= MAX_ARRIVALS) waiting.push(row);
      else fill(Object.assign(newer, { hidden: false }), `Show ${count(arrivals - MAX_ARRIVALS)} newer`);
      show();
    });
  }
  const [agents, list] = await Promise.all([
    loadedAgents(signal),
    pagedTable(
      COLUMNS,
      async (cursor) => {
        const page = await get<{ requests: AuditRecord[]; next: string | null }>(
          "/api/requests",
          { ...query, cursor },
          signal,
        );
        for (const { id } of page.requests) listed.add(id);
        return { rows: page.requests, next: page.next };
      },
      Object.keys(query).length > 0
        ? ["No request matches. ", link("#/traffic", "Clear the filters"), "."]
        : ["No requests yet. Start an agent with ", h("code", {}, "crabtrap run -- COMMAND"), " and they appear here."],
    ),
  ]);
  body = list.body;
  show();

  const pause = button("Pause", () => {
    paused = !paused;
    fill(pause, paused ? "Resume" : "Pause");
    state.hidden = paused;
    show();
  });
  return [
    heading("Traffic", !query.until && [state, newer, pause]),
    filters(
      "#/traffic",
      urlSearch(query),
      choice("agent", "Agent", anyOf("All agents", agents.map(({ agent }) => agent)), query),
      choice("decision", "Decision", anyOf("Any decision", ACTIONS), query),
      choice("method", "Method", METHODS, query),
      choice("since", "Period", PERIODS, query),
      query.until && choice("until", "Until", { "": "Until now", [query.until]: `Until ${query.until}` }, query),
    ),
    list.element,
  ];
}

/** Resolves once the stream is open, or has failed. */
function follow(
  url: string,
  state: HTMLElement,
  signal: AbortSignal,
  arrived: (row: AuditRecord) => void,
): Promise<void> {
  const stream = new EventSource(url);
  let broken = false;
  signal.addEventListener("abort", () => stream.close());
  stream.addEventListener("request", ({ data }) => arrived(JSON.parse(data)));
  return new Promise((settled) => {
    stream.addEventListener("ready", () => {
      // What came during the break is only in the list.
      if (broken) refresh();
      fill(state, badge("live"));
      settled();
    });
    stream.addEventListener("error", () => {
      broken = true;
      fill(state, badge("disconnected"));
      settled();
    });
  });
}
