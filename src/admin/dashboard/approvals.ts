/** The requests that wait for a person. */
import { useRef, useState } from "preact/hooks";
import type { Approval } from "../../people/approvals.ts";
import { get, send } from "./api.ts";
import { body } from "./body.ts";
import { type Child, component, h } from "./dom.ts";
import { moment } from "./format.ts";
import { useLoad } from "./hooks.ts";
import { loadMend, mendCard } from "./mend.ts";
import { button, code, empty, facts, heading, link, muted, needs, shown, warning } from "./parts.ts";
import { headerList, jobLink, subject } from "./request.ts";
import { may, state, update } from "./state.ts";

const POLL_MS = 2000;

type Whole = Approval & { decoded_body?: string };

/** Keeps `state.waiting` current on every page, for the count in the navigation and in the title. */
export const watchApprovals = component((): Child => {
  const { failure } = useLoad("waiting", async (signal) => {
    update({
      waiting: (await get<{ approvals: Approval[] }>("/api/approvals", { bodies: "false" }, signal)).approvals,
    });
  }, () => POLL_MS);
  return failure && location.hash.startsWith("#/approvals") && warning(failure);
});

/** A card stays once it is drawn, so that no other request's Approve slides under the pointer. */
export const approvals = component((): Child => {
  const ids = useRef(new Set<string>()).current;
  for (const { id } of state.waiting ?? []) ids.add(id);
  return [
    heading("Approvals"),
    [...ids].map((id) => approvalCard({ key: id, id })),
    state.waiting && ids.size === 0 && empty("No request is waiting for approval."),
  ];
});

const approvalCard = component(({ id }: { id: string }): Child => {
  const path = `/api/approvals/${id}`;
  const loaded = useLoad(path, (signal) => Promise.all([get<Whole>(path, {}, signal), loadMend(id, signal)]));
  return shown(
    loaded,
    ([approval, mend]) =>
      h("section", { class: "card approval" }, question(approval), reply({ path, id }), mendCard({ id, mend })),
  );
});

function question(approval: Whole): Child {
  const { id, kind, agent, job, headers, body_partial, decoded_body, reason, justification } = approval;
  return [
    subject(kind, approval),
    facts([
      ["Agent", [agent, job && [muted(" in the job "), jobLink(job)]]],
      [kind === "appeal" ? "Denied because" : "Why", reason],
      ["Asked", [
        `${moment(approval.created_at)} UTC `,
        kind === "appeal" && link(`#/requests/${id}`, "See the denial"),
      ]],
      ["Expires", `${moment(approval.expires_at)} UTC`],
    ]),
    h("details", { open: true }, h("summary", {}, `Headers (${headers.length})`), headerList(approval)),
    approval.body && [h("h4", {}, "Body"), body({ text: approval.body })],
    decoded_body && [h("h4", {}, "The same body, with its base64 as text"), body({ text: decoded_body })],
    body_partial && warning("The body is not shown in full. An approval also lets through what you cannot see."),
    justification && [h("h4", {}, "The agent's own words, unverified"), code(justification)],
  ];
}

const reply = component(({ path, id }: { path: string; id: string }): Child => {
  const [given, setGiven] = useState<Approval>();
  const answer = (verb: string) => async () => {
    setGiven(await send<Approval>("POST", `${path}/${verb}`));
    update({ waiting: state.waiting?.filter((other) => other.id !== id) });
  };
  const waits = !given && state.waiting?.some((other) => other.id === id);
  return h(
    "div",
    { class: "filters reply" },
    !waits ? outcome({ path, given }) : !may("reviewer") ? needs("a reviewer", "approve or reject") : [
      button("Approve", answer("approve"), { class: "primary" }),
      button("Reject", answer("reject")),
      muted("An approval lets this request through once."),
    ],
  );
});

const isUnused = ({ state, taken_at, expires_at }: Approval): boolean =>
  state === "approved" && !taken_at && Date.parse(expires_at) > Date.now();

const outcome = component(({ path, given }: { path: string; given?: Approval }): Child => {
  const load = (signal: AbortSignal) => get<Approval>(path, { body: "false" }, signal);
  const { value: approval = given } = useLoad(`${path} outcome`, load, (approval) => isUnused(approval) && POLL_MS);
  if (!approval) return undefined;
  const { state, decided_by, taken_at, expires_at } = approval;
  const next = isUnused(approval)
    ? `Nothing has been sent yet: the agent must try again by ${moment(expires_at)} UTC.`
    : taken_at
    ? "The request was let through."
    : "The agent did not try again in time.";
  const text = {
    pending: "No longer waiting: it has expired.",
    rejected: `Rejected by ${decided_by}.`,
    approved: `Approved by ${decided_by}. ${next}`,
  };
  return h("b", { role: "status" }, text[state]);
});
