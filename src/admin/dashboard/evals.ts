/** Starts a replay of a draft, and lists earlier runs. */
import type { Run } from "../../eval/runs.ts";
import { get, loadedAgents, send, type Visit } from "./api.ts";
import { type Child, form, h } from "./dom.ts";
import { anyOf, choice, PERIODS } from "./filters.ts";
import { count, moment } from "./format.ts";
import { badge, card, type Column, heading, link, table } from "./parts.ts";
import { may } from "./person.ts";

const changesOf = (id: number): string => `#/evals/${id}?agreement=changed`;

const counted = (
  title: string,
  key: keyof NonNullable<Run["counts"]>,
): Column<Run> => [title, ({ counts }) => counts ? count(counts[key]) : "–", "number extra"];

const COLUMNS: Column<Run>[] = [
  ["Run", (run) => link(changesOf(run.id), `#${run.id} ${run.about.draft}`), "wide"],
  ["Started (UTC)", (run) => moment(run.started_at), "extra"],
  ["Status", (run) => badge(run.status)],
  ["Requests", (run) => count(run.done), "number"],
  counted("Newly allowed", "newly_allowed"),
  counted("Newly denied", "newly_denied"),
  counted("Newly asked", "newly_asked"),
  counted("Errors", "errors"),
];

export async function evals({ query, signal }: Visit): Promise<Child> {
  const [{ runs }, agents] = await Promise.all([get<{ runs: Run[] }>("/api/evals", {}, signal), loadedAgents(signal)]);
  const draft = h("textarea", {
    name: "draft",
    rows: 12,
    required: true,
    spellcheck: "false",
    "aria-label": "Draft",
    placeholder: "Paste a policy, as YAML",
  });
  draft.value = agents.find(({ agent }) => agent === query.agent)?.text ?? "";
  const controls = h(
    "div",
    { class: "filters" },
    choice("agent", "Agent", anyOf("The draft's agent", agents.map(({ agent }) => agent)), query),
    choice("since", "Period", PERIODS, { since: "24h" }),
    h("label", {}, h("input", { type: "checkbox", name: "rejudge" }), " Ask the judge again"),
    h("button", { class: "primary" }, "Run eval"),
  );
  return [
    heading("Evals"),
    may("admin") && card("Replay logged traffic against a draft", form({}, start, draft, controls)),
    card(
      "Earlier runs",
      table(COLUMNS, runs, `No runs yet.${may("admin") ? " Paste a draft above to see what it would change." : ""}`),
    ),
  ];
}

async function start({ draft, agent, since, rejudge }: Record<string, string>): Promise<void> {
  const { id } = await send<{ id: number }>("POST", "/api/evals", {
    draft,
    agent: agent || undefined,
    since: since || undefined,
    rejudge: Boolean(rejudge),
  });
  location.hash = changesOf(id);
}
