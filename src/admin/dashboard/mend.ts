/** The change that would let a request through, and the press that makes it. */
import { useState } from "preact/hooks";
import type { Mend } from "../routes/mend.ts";
import { get, send } from "./api.ts";
import { type Child, component, h } from "./dom.ts";
import { endOf } from "./format.ts";
import { button, card, code, command, copyButton, muted, needs, row } from "./parts.ts";
import { mayAll } from "./state.ts";

const pathOf = (id: string): string => `/api/requests/${id}/change`;

export const loadMend = (id: string, signal?: AbortSignal): Promise<Mend> => get(pathOf(id), {}, signal);

export const mendCard = component(({ id, mend }: { id: string; mend: Mend }): Child => {
  const [{ change, reason, file, local }, setMend] = useState(mend);
  const [outcome, setOutcome] = useState<string>();
  async function apply(): Promise<void> {
    const { in_force } = await send<{ in_force: boolean }>("POST", pathOf(id), { change })
      .catch(async (error) => {
        if (error.status === 409) setMend(await loadMend(id));
        throw error;
      });
    setOutcome(
      in_force ? "Added, and in force now: the agent can try again." : "Added. It holds from the agent's next start.",
    );
  }
  function controls(): Child {
    if (outcome) return h("b", { role: "status" }, outcome);
    if (!local) return muted("This machine does not have that file. Add the lines where it is kept, then reload.");
    if (!mayAll()) return needs("an admin of all agents", "apply it");
    return [button("Apply", apply, { class: "primary" }), muted("or run ", command(`crabtrap allow ${endOf(id)}`))];
  }
  return card(
    ["To let such requests through", change && copyButton({ label: "Copy the change", text: change })],
    h("p", {}, reason, change && file && [" It goes in ", command(file), ":"]),
    change && [code(change), row(controls())],
  );
});
