/** Shown in place of any page until the person has logged in. */
import type { Person } from "../../people/roles.ts";
import { get, send } from "./api.ts";
import { type Child, h } from "./dom.ts";
import { forgetAll } from "./hooks.ts";
import { command, form, link, row, warning } from "./parts.ts";
import { update } from "./state.ts";

async function logIn({ token }: Record<string, string>): Promise<void> {
  await send("POST", "/login", { token });
  forgetAll();
  update({ person: await get<Person>("/api/me"), waiting: undefined });
}

export const login = (sso: boolean, linkUsed: boolean): Child =>
  h(
    "section",
    { class: "card login" },
    h("h1", {}, "Log in"),
    linkUsed && warning("That link has been used already, or is from an earlier start. Each link logs in once."),
    sso && h("p", {}, link("/login/sso", "Sign in with SSO")),
    !linkUsed && h("p", {}, "Open the link that crabtrap printed when it started, or use a token."),
    h("p", {}, "The admin's token is in the file ", command("admin-token"), " in crabtrap's home folder."),
    form({
      submit: logIn,
      fields: [row(
        h("input", {
          type: "password",
          name: "token",
          required: true,
          autocomplete: "off",
          placeholder: "Token",
          "aria-label": "Token",
        }),
        h("button", { class: "primary" }, "Log in"),
      )],
    }),
  );
