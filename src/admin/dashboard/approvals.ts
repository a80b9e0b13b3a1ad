/** The requests that wait for a person, and their count in the navigation. */
import type { Approval } from "../../people/approvals.ts";
import { get, send, type Visit } from "./api.ts";
import { type Child, fill, h } from "./dom.ts";
import { moment } from "./format.ts";
import { badge, button, code, empty, facts, heading, link, muted, snippet } from "./parts.ts";
import { may } from "./person.ts";

const POLL_MS = 2000;
const updates = new EventTarget();
let waiting: Approval[] = [];
let failure = "";

export const waitingCount = h("span", { class: "badge", "data-kind": "ask", hidden: true });

async function load(): Promise<void> {
  try {
    waiting = (await get<{ approvals: Approval[] }>("/api/approvals")).approvals;
    failure = "";
  } catch (error) {
    failure = (error as Error).message;
  }
  waitingCount.hidden = waiting.length === 0;
  fill(waitingCount, waiting.length);
  updates.dispatchEvent(new Event("change"));
}

export async function watchApprovals(): Promise<void> {
  let loggedIn = true;
  addEventListener("loggedout", () => loggedIn = false);
  while (loggedIn) {
    if (!document.hidden) await load();
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

/** A card stays once it is drawn, so that no other request's Approve slides under the pointer. */
export async function approvals({ signal }: Visit): Promise<Child> {
  const controls = new Map<string, HTMLElement>();
  const list = h("div");
  const none = empty("No request is waiting for approval.");
  const state = h("span", { class: "warning", role: "status" });

  function draw(): void {
    fill(state, failure);
    for (const approval of waiting.filter(({ id }) => !controls.has(id))) {
      const buttons = answers(approval.id);
      controls.set(approval.id, buttons);
      list.append(summary(approval, buttons));
    }
    const open = new Set(waiting.map(({ id }) => id));
    for (const [id, buttons] of controls) {
      if (!open.has(id) && !buttons.dataset.settled) settle(buttons, "No longer waiting");
    }
    none.hidden = controls.size > 0 || failure !== "";
  }

  await load();
  draw();
  updates.addEventListener("change", draw, { signal });
  return [heading("Approvals", state), list, none];
}

function settle(buttons: HTMLElement, outcome: string): void {
  buttons.style.minHeight = `${buttons.offsetHeight}px`;
  buttons.dataset.settled = "true";
  fill(buttons, h("b", { role: "status" }, outcome));
}

function answers(id: string): HTMLElement {
  const answer = (verb: string, outcome: string) => async () => {
    await send("POST", `/api/approvals/${id}/${verb}`);
    settle(buttons, outcome);
    await load();
  };
  const buttons: HTMLElement = h(
    "div",
    { class: "filters" },
    may("reviewer") && [
      button("Approve", answer("approve", "Approved")),
      button("Reject", answer("reject", "Rejected")),
      muted("An approval lets this request through once."),
    ],
  );
  return buttons;
}

function summary(approval: Approval, buttons: HTMLElement): HTMLElement {
  const { id, kind, agent, method, url, headers, body, body_partial, reason, justification, rule } = approval;
  return h(
    "section",
    { class: "card approval" },
    h("p", { class: "mono subject" }, badge(kind), " ", h("b", {}, method), " ", url),
    facts([
      ["Agent", agent],
      [kind === "appeal" ? "Denied because" : "Held because", reason],
      ["Asked", [
        `${moment(approval.created_at)} UTC `,
        kind === "appeal" && link(`#/requests/${id}`, "See the denial"),
      ]],
      ["Expires", `${moment(approval.expires_at)} UTC`],
    ]),
    h(
      "details",
      {},
      h("summary", {}, `Headers (${headers.length})`),
      h("div", { class: "mono" }, facts(headers.map(([name, value]) => [name, [value]]))),
    ),
    body && [h("h4", {}, "Body"), code(body)],
    body_partial &&
      h("p", { class: "warning" }, "The body is not shown in full. An approval also lets through what you cannot see."),
    justification && [h("h4", {}, "The agent's own words, unverified"), code(justification)],
    rule && snippet("rule", rule),
    buttons,
  );
}
