/** Starts a replay of a draft, and lists earlier runs. */
import type { Run } from "../../eval/runs.ts";
import { address, get, loadedAgents, type Query, send, type Visit } from "./api.ts";
import { type Child, component, h } from "./dom.ts";
import { anyOf, choice, PERIODS, useAgents } from "./filters.ts";
import { count, moment } from "./format.ts";
import { useKept, useLoad } from "./hooks.ts";
import { badge, card, form, heading, link, muted, needs, row, shown } from "./parts.ts";
import { may } from "./state.ts";
import { type Column, table } from "./table.ts";

/** A number of a run, as a link to the results that it counts. */
export const sliceLink = ({ id }: Run, value: number, slice: Query): Child =>
  value > 0 ? link(address(`#/evals/${id}`, slice), count(value)) : "0";

/** Which requests a run took. Its counts are of those alone. */
export function replayed({ about }: Run): string {
  const { agent, since, until, job, decision, method, url, limit, original, agreement } = about.chosen as Query;
  return [
    agent ? `Requests of ${agent}` : "Requests of every agent",
    job && `in the job ${job}`,
    since ? `since ${moment(since)} UTC` : !until && "at any time",
    until && `until ${moment(until)} UTC`,
    limit && `the last ${limit}`,
    decision && `only those logged as ${decision}`,
    method && `only ${method}`,
    url && `only with "${url}" in the URL`,
    original && `only those whose original decision was ${original}`,
    agreement && `only those that ${agreement === "same" ? "stay the same" : "change"}`,
  ].filter(Boolean).join(", ");
}

const changes = (
  title: string,
  key: keyof NonNullable<Run["counts"]>,
  change: string = key,
): Column<Run> => [title, (run) => run.counts ? sliceLink(run, run.counts[key], { change }) : "–", "number"];

const COLUMNS: Column<Run>[] = [
  [
    "Run",
    (run) => [link(changesOf(run.id), `#${run.id} ${run.about.draft}`), h("div", {}, muted(replayed(run)))],
    "wide",
  ],
  ["Started (UTC)", ({ started_at }) => moment(started_at)],
  ["Status", ({ status }) => badge(status)],
  ["Requests", (run) => run.counts ? sliceLink(run, run.counts.total, {}) : count(run.done), "number"],
  changes("Newly allowed", "newly_allowed"),
  changes("Newly denied", "newly_denied"),
  changes("Newly asked", "newly_asked"),
  changes("Errors", "errors", "error"),
];

const changesOf = (id: number): string => `#/evals/${id}?agreement=changed`;

export const evals = component(({ query }: Visit): Child => {
  const load = async (signal: AbortSignal) => (await get<{ runs: Run[] }>("/api/evals", {}, signal)).runs;
  const runs = useLoad("evals", load, (runs) => runs.some(({ status }) => status === "running") && 1000);
  return [
    heading("Evals", !may("admin") && needs("an admin", "start one")),
    may("admin") &&
    card("Replay logged traffic against a draft", draftForm({ key: query.agent ?? "", agent: query.agent ?? "" })),
    card(
      "Earlier runs",
      shown(
        runs,
        (runs) =>
          table(
            COLUMNS,
            runs,
            `No runs yet.${may("admin") ? " Paste a draft above to see what it would change." : ""}`,
          ),
      ),
    ),
  ];
});

/** With an `agent`, it starts from that agent's policy. */
const draftForm = component(({ agent }: { agent: string }): Child => {
  const [values, change] = useKept<Query>(`draft ${agent}`, { agent, since: "24h" });
  const loaded = useLoad("policies", loadedAgents).value?.find((each) => each.agent === agent);
  function onInput({ target }: Event): void {
    const { name, value, type, checked } = target as HTMLInputElement;
    change((old) => ({ ...old, [name]: type === "checkbox" && !checked ? "" : value }));
  }
  return form({
    submit: start,
    fields: [
      h("textarea", {
        name: "draft",
        value: values.draft ?? loaded?.text ?? "",
        rows: 12,
        required: true,
        spellcheck: false,
        "aria-label": "Draft",
        placeholder: "Paste a policy, as YAML",
        onInput,
      }),
      row(
        choice("agent", "Agent", anyOf("The draft's agent", useAgents()), values, { onChange: onInput }),
        choice("since", "Period", PERIODS, values, { onChange: onInput }),
        h(
          "label",
          {},
          h("input", { type: "checkbox", name: "rejudge", checked: Boolean(values.rejudge), onInput }),
          " Ask the judge again",
        ),
        h("button", { class: "primary last" }, "Run eval"),
      ),
    ],
  });
});

async function start({ draft, agent, since, rejudge }: Record<string, string>): Promise<void> {
  const body = { draft, agent: agent || undefined, since: since || undefined, rejudge: Boolean(rejudge) };
  location.hash = changesOf((await send<{ id: number }>("POST", "/api/evals", body)).id);
}
