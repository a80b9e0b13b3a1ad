/** One request: what was sent, who decided and why. */
import type { AuditRecord } from "../../audit/record.ts";
import { get, send, type Visit } from "./api.ts";
import { type Child, fill, h } from "./dom.ts";
import { count, duration, moment } from "./format.ts";
import { badge, button, card, code, facts, grid, heading, muted, snippet } from "./parts.ts";
import { may } from "./person.ts";

interface Full extends AuditRecord {
  judge_saw: object[] | null;
  as_test: string;
  as_rule: string;
}

export async function request({ id, signal }: Visit): Promise<Child> {
  const path = `/api/requests/${encodeURIComponent(id)}`;
  let record = await get<Full>(path, {}, signal);
  const snippets = grid();
  const labels = (["allow", "deny"] as const).map((label) => ({
    label,
    element: button(`Should ${label}`, async () => {
      await send("PUT", `${path}/label`, { label: record.label === label ? null : label });
      // The test expects what the label says.
      record = await get<Full>(path, {}, signal);
      showLabel();
    }),
  }));

  function showLabel(): void {
    for (const { label, element } of labels) element.ariaPressed = String(record.label === label);
    fill(snippets, snippet("test", record.as_test), snippet("rule", record.as_rule));
  }

  showLabel();
  return [
    heading(
      "Request",
      may("reviewer")
        ? h("div", { class: "filters", role: "group", "aria-label": "Label" }, labels.map(({ element }) => element))
        : record.label && muted(`Labelled: should ${record.label}`),
    ),
    h("p", { class: "mono subject" }, badge(record.decision), " ", h("b", {}, record.method), " ", record.url),
    grid(decision(record), exchange(record)),
    card(
      "What was sent",
      h("div", { class: "mono" }, facts(record.headers.map(([name, value]) => [name, [value]]))),
      record.body ? code(record.body) : h("p", {}, muted("No body was recorded.")),
      record.body_partial && muted("The record holds only part of the body."),
    ),
    record.judge_saw &&
    card("What the judge saw", record.judge_saw.map((message) => code(fieldsOf(message)))),
    snippets,
  ];
}

const fieldsOf = (message: object): string =>
  Object.entries(message).map(([name, value]) => `${name}: ${JSON.stringify(value)}`).join("\n");

const decision = ({ decided_by, rule, reason, answer, judge, leaks, policy_hash }: Full): Child =>
  card(
    "Decision",
    facts([
      ["Decided by", decided_by],
      ["Rule", rule],
      ["Reason", reason],
      ["First answer", answer && [badge(answer.decision), ` by ${answer.decided_by}: ${answer.reason}`]],
      ["Model", judge?.model],
      [
        "Verdict",
        judge && (judge.cached
          ? "from the cache"
          : `${duration(judge.duration_ms)}, ${count(judge.prompt_tokens)} tokens in, ${
            count(judge.completion_tokens)
          } out`),
      ],
      ["Credentials", leaks?.map((leak) => h("div", {}, Object.values(leak).join(" · ")))],
      ["Policy", h("code", {}, policy_hash)],
    ]),
  );

const exchange = (record: Full): Child =>
  card(
    "Exchange",
    facts([
      ["Agent", record.agent],
      ["Time", `${moment(record.time)} UTC`],
      ["Status", record.status ?? "none recorded"],
      ["Took", duration(record.duration_ms)],
      [
        "Bytes",
        record.bytes_sent !== undefined &&
        `${count(record.bytes_sent)} sent, ${count(record.bytes_received ?? 0)} received`,
      ],
      ["Error", record.error],
      ["Id", h("code", {}, record.id)],
    ]),
  );
