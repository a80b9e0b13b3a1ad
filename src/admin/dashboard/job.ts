/** One job: its task, its cost, and what it did. */
import { useRef } from "preact/hooks";
import type { JobSummary } from "../../jobs/list.ts";
import type { Step } from "../timeline.ts";
import { get, send, type Visit } from "./api.ts";
import { type Child, component, h } from "./dom.ts";
import { clock, count, dollars, endOf, moment, several, short } from "./format.ts";
import { useLoad } from "./hooks.ts";
import { POLL_MS, titleOf, tokensOf } from "./jobs.ts";
import { badge, button, card, command, counted, empty, figures, heading, link, muted, needs, shown } from "./parts.ts";
import { may, state } from "./state.ts";

const LAST_STEPS = 500;

export const job = component(({ id }: Visit): Child => {
  const path = `/api/jobs/${encodeURIComponent(id)}`;
  const loaded = useLoad(path, (signal) => get<JobSummary>(path, {}, signal), () => POLL_MS);
  const change = (verb: string) => () => send("POST", `${path}/${verb}`).then(loaded.reload);
  return shown(loaded, (job) => [
    heading(titleOf(job), badge(job.state), controls(job, change)),
    h("p", { class: "muted" }, `${job.agent}, since ${moment(job.time)} UTC. Job `, command(endOf(job.id))),
    figures(
      ["Requests", counted(job.requests, { job: job.id })],
      ["Denied", counted(job.denials, { job: job.id, decision: "deny" })],
      ["Model tokens", tokensOf(job), `${short(job.input_tokens)} in, ${short(job.output_tokens)} out`],
      [
        "Cost",
        counted(job.dollars, { job: job.id, counted_as: "model_call" }, dollars(job.dollars)),
        job.dollars > 0 ? "at list prices" : job.input_tokens > 0 && "its model has no known price",
      ],
    ),
    timeline({ path, job }),
  ]);
});

function controls({ state }: JobSummary, change: (verb: string) => () => unknown): Child {
  if (state === "ended" || state === "expired") return undefined;
  if (!may("reviewer")) return needs("a reviewer", "stop it");
  return [
    state !== "stopped" && button("Stop", change("stop"), { title: "Refuse all of its requests, and cut its streams" }),
    may("admin")
      ? button("Reset", change("reset"), { title: "Lift its stop, its confinement and its counts" })
      : needs("an admin", "reset it"),
  ];
}

const timeline = component(({ path, job }: { path: string; job: JobSummary }): Child => {
  // A timeline reads many records, so it is read again only once the job's counts have changed.
  const latest = useRef({ counts: "", readAt: "", steps: [] as Step[] }).current;
  latest.counts = `${job.requests} ${job.denials} ${job.state}`;
  const loaded = useLoad(`${path}/timeline`, async (signal) => {
    const { counts } = latest;
    if (counts === latest.readAt) return latest.steps;
    const { steps } = await get<{ steps: Step[] }>(`${path}/timeline`, {}, signal);
    return Object.assign(latest, { readAt: counts, steps: steps.slice(-LAST_STEPS) }).steps;
  }, () => POLL_MS / 4);
  const waiting = state.waiting?.filter((approval) => approval.job === job.id) ?? [];
  return card(
    "Timeline",
    shown(loaded, (steps) =>
      steps.length + waiting.length === 0 ? empty("It has made no request yet.") : [
        steps.length > 0 && steps.reduce((sum, step) => sum + step.count, 0) < job.requests - LAST_STEPS &&
        h("p", {}, link(`#/traffic?job=${job.id}&until=${steps[0].time}`, "Earlier requests")),
        h(
          "ol",
          { class: "timeline" },
          steps.map((step) => item(step.first_id, step.kind, step.time, ...described(step, job))),
          waiting.map(({ id, created_at, method, url }) =>
            item(`${id} waiting`, "approval", created_at, badge("waiting"), [
              h("div", { class: "mono" }, `${method} ${url}`),
              link("#/approvals", "Approve or reject"),
            ])
          ),
        ),
      ]),
  );
});

const item = (key: string, kind: Step["kind"], time: string, mark: Child, text: Child): Child =>
  h(
    "li",
    { key, "data-kind": kind },
    h("time", { datetime: time, title: moment(time) }, clock(time)),
    h("span", {}, mark),
    h("div", {}, text),
  );

function described(step: Step, job: JobSummary): [mark: Child, text: Child] {
  const { kind, first_id, last_id, request, quiet, decision, code, reason, hosts } = step;
  const all = { job: job.id, first_id, last_id };
  if (kind === "routine") {
    return ["", [
      counted(step.count, all, several(step.count, "routine request")),
      muted(
        ` to ${hosts.join(", ")}`,
        quiet > 0 && ["; ", counted(quiet, { ...all, decision: "deny" }), " denied quietly"],
      ),
    ]];
  }
  const what = h(
    "div",
    { class: "mono" },
    link(`#/requests/${first_id}`, request),
    step.refs && [" ", h("b", {}, step.refs)],
    step.count > 1 && [" ", counted(step.count, all, `×${count(step.count)}`)],
  );
  if (kind === "confinement") {
    return [badge("confined"), [
      what,
      muted(`It read what matches "${step.read}", so from here on it may reach only what the policy lists for that.`),
    ]];
  }
  return [badge(kind === "approval" ? code : kind === "push" ? "push" : decision), [what, muted(reason)]];
}
