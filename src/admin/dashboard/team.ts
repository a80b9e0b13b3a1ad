/** Who is logged in, and what people changed. */
import type { LoggedChange } from "../../people/changes.ts";
import type { Session } from "../../people/sessions.ts";
import { get, send } from "./api.ts";
import { type Child, component } from "./dom.ts";
import { moment } from "./format.ts";
import { useLoad } from "./hooks.ts";
import { button, card, heading, muted, shown } from "./parts.ts";
import { table } from "./table.ts";

export const team = component((): Child => {
  const loaded = useLoad(
    "team",
    (signal) =>
      Promise.all([
        get<{ logins: Session[] }>("/api/logins", {}, signal),
        get<{ changes: LoggedChange[] }>("/api/changes", {}, signal),
      ]),
  );
  const end = (name: string) => () => send("POST", "/api/logins/end", { name }).then(loaded.reload);
  return [
    heading("Team"),
    shown(loaded, ([{ logins }, { changes }]) => [
      card(
        "Logged in",
        table(
          [
            ["Name", ({ name, agents }) => [name, agents && muted(` of ${agents.join(", ")}`)], "wide"],
            ["Role", ({ role }) => role],
            ["Until (UTC)", ({ expires_at }) => moment(expires_at)],
            ["Login", ({ name }) => button("End", end(name), { "aria-label": `End the login of ${name}` })],
          ],
          logins,
          "No user is logged in. A browser that used the admin token is not listed.",
        ),
      ),
      card(
        "Latest changes",
        table(
          [
            ["Time (UTC)", ({ time }) => muted(moment(time))],
            ["By", ({ by }) => by],
            ["Change", ({ action }) => action],
            ["Of", ({ subject, agent }) => [subject, agent && muted(` (${agent})`)], "wide mono"],
          ],
          changes,
          "Nobody has changed anything.",
        ),
      ),
    ]),
  ];
});
