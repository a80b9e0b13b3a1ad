/** Jobs, newest first. */
import type { JobSummary } from "../../jobs/list.ts";
import { get, type Visit } from "./api.ts";
import { type Child, component, h } from "./dom.ts";
import { dollars, endOf, moment, short } from "./format.ts";
import { useFrozen, useKept, useLoad, usePointing } from "./hooks.ts";
import { badge, button, command, counted, heading, link, muted, shown } from "./parts.ts";
import { type Column, table } from "./table.ts";

export const POLL_MS = 2000;
const PAGE = 50;
const MOST = 1000;

export const titleOf = ({ task, kind, agent }: JobSummary): string =>
  task ?? (kind === "standing" ? `All that ${agent} does outside a job of its own` : `A job of ${agent}, with no task`);

export const tokensOf = ({ id, input_tokens, output_tokens }: JobSummary): Child =>
  counted(input_tokens + output_tokens, { job: id, counted_as: "model_call" }, short(input_tokens + output_tokens));

const COLUMNS: Column<JobSummary>[] = [
  ["Began (UTC)", ({ time }) => muted(moment(time).slice(5))],
  ["Agent", ({ agent }) => agent],
  ["State", ({ state }) => badge(state)],
  ["Task", (job) => link(`#/jobs/${job.id}`, titleOf(job)), "wide"],
  ["Id", ({ id }) => muted(command(endOf(id)))],
  ["Requests", ({ id, requests }) => counted(requests, { job: id }), "number"],
  ["Denied", ({ id, denials }) => counted(denials, { job: id, decision: "deny" }), "number"],
  ["Tokens", tokensOf, "number"],
  ["Cost", (job) => counted(job.dollars, { job: job.id, counted_as: "model_call" }, dollars(job.dollars)), "number"],
];

export const jobs = component(({ entry }: Visit): Child => {
  const [limit, setLimit] = useKept(`${entry} limit`, PAGE);
  const load = async (signal: AbortSignal) =>
    (await get<{ jobs: JobSummary[] }>("/api/jobs", { limit: `${limit}` }, signal)).jobs;
  const loaded = useLoad(`jobs ${limit}`, load, () => POLL_MS);
  const { value: now = [] } = loaded;
  const [pointing, listeners] = usePointing();
  const rows = useFrozen(now, pointing, now.length > limit - PAGE && limit).map((job) =>
    now.find(({ id }) => id === job.id) ?? job
  );
  return [
    heading("Jobs"),
    shown(loaded, () =>
      h(
        "section",
        { class: "card paged", ...listeners },
        table(COLUMNS, rows, [
          "No jobs yet. Start one with ",
          command('crabtrap run --task "what it is for" -- COMMAND'),
          ".",
        ]),
        now.length >= limit && limit < MOST && button("Show more", () => setLimit((limit) => limit + PAGE)),
      )),
  ];
});
