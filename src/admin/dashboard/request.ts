/** One request: what was sent, who decided and why, and what would change that. */
import type { AuditRecord } from "../../audit/record.ts";
import { address, get, send, type Visit } from "./api.ts";
import { body } from "./body.ts";
import { type Child, component, h } from "./dom.ts";
import { count, dollars, duration, endOf, moment } from "./format.ts";
import { useLoad } from "./hooks.ts";
import { loadMend, mendCard } from "./mend.ts";
import {
  badge,
  button,
  card,
  code,
  command,
  copyButton,
  facts,
  grid,
  heading,
  link,
  muted,
  needs,
  shown,
} from "./parts.ts";
import { may } from "./state.ts";

interface Full extends AuditRecord {
  judge_saw: object[] | null;
  as_test: string;
  as_rule: string;
}

export const request = component(({ id }: Visit): Child => {
  const path = `/api/requests/${encodeURIComponent(id)}`;
  const loaded = useLoad(
    path,
    (signal) => get<Full>(path, {}, signal),
    ({ duration_ms }) => duration_ms === null && 1000,
  );
  const relabel = (label: Full["label"]) => () => send("PUT", `${path}/label`, { label }).then(loaded.reload);
  return shown(loaded, (record) => [
    heading("Request", labels(record, relabel)),
    subject(record.decision, record),
    grid(decision(record), exchange(record)),
    record.decision === "deny" && mend({ id: record.id }),
    card(
      "What was sent",
      headerList(record),
      record.body ? body({ text: record.body }) : h("p", {}, muted("No body was recorded.")),
      record.body_partial && muted("The record holds only part of the body."),
    ),
    record.judge_saw && card("What the judge saw", record.judge_saw.map((message) => code(fieldsOf(message)))),
    grid(snippet("test", record.as_test), record.as_rule && snippet("rule", record.as_rule)),
  ]);
});

export const subject = (kind: string, { method, url }: Pick<Full, "method" | "url">): Child =>
  h("p", { class: "mono subject" }, badge(kind), " ", h("b", {}, method), " ", url);

export const headerList = ({ headers }: Pick<Full, "headers">): Child =>
  h("div", { class: "mono" }, facts(headers.map(([name, value]) => [name, [value]])));

export const jobLink = (job?: string): Child => job && link(`#/jobs/${job}`, command(endOf(job)));

const mend = component(({ id }: { id: string }) =>
  shown(useLoad(`${id} mend`, (signal) => loadMend(id, signal)), (mend) => mendCard({ id, mend }))
);

function labels({ label }: Full, relabel: (label: Full["label"]) => () => unknown): Child {
  if (!may("reviewer")) return [label && muted(`Labelled: should ${label}.`), needs("a reviewer", "label it")];
  return h(
    "div",
    { class: "filters", role: "group", "aria-label": "Label" },
    label && button("Remove label", relabel(null)),
    (["allow", "deny"] as const).map((each) =>
      button(`Should ${each}`, relabel(each), { "aria-pressed": label === each })
    ),
  );
}

const snippet = (kind: string, text: string): Child =>
  card([`As a policy ${kind}`, copyButton({ label: `Copy as a ${kind}`, text })], code(text));

const fieldsOf = (message: object): string =>
  Object.entries(message).map(([name, value]) => `${name}: ${JSON.stringify(value)}`).join("\n");

const decision = (
  { decided_by, code, rule, rule_source, reason, answer, judge, leaks, notes, policy_hash }: Full,
): Child =>
  card(
    "Decision",
    facts([
      ["Reason", reason],
      ["Decided by", [decided_by, " ", muted("(", command(code), ")")]],
      ["First answer", answer && [badge(answer.decision), ` by ${answer.decided_by}: ${answer.reason}`]],
      ["Rule", rule && [rule, rule_source && muted(` from ${rule_source}`)]],
      ["Model", judge?.model],
      [
        "Verdict",
        judge && (judge.cached
          ? "from the cache"
          : `${duration(judge.duration_ms)}, ${tokens(judge.prompt_tokens, judge.completion_tokens)}`),
      ],
      ["Credentials", leaks?.map((leak) => h("div", {}, Object.values(leak).join(" · ")))],
      [
        "Not swapped",
        notes?.unswapped?.map(({ secret, where }) => h("div", {}, `The placeholder of ${secret}, in ${where}`)),
      ],
      ["Policy", command(policy_hash)],
    ]),
  );

const tokens = (sent: number, received: number): string => `${count(sent)} tokens in, ${count(received)} out`;

const exchange = ({ agent, usage, ...record }: Full): Child =>
  card(
    "Exchange",
    facts([
      ["Agent", link(address("#/traffic", { agent }), agent)],
      ["Job", jobLink(record.job)],
      ["Time", `${moment(record.time)} UTC`],
      ["Status", record.status ?? "none recorded"],
      ["Took", duration(record.duration_ms)],
      [
        "Bytes",
        record.bytes_sent !== undefined &&
        `${count(record.bytes_sent)} sent, ${count(record.bytes_received ?? 0)} received`,
      ],
      [
        "Usage",
        usage &&
        [
          `${usage.model}: ${tokens(usage.input_tokens, usage.output_tokens)}`,
          usage.dollars ? `, ${dollars(usage.dollars)}` : "",
        ],
      ],
      ["Error", record.error],
      ["Id", command(record.id)],
    ]),
  );
