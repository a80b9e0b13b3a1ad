/** Shown in place of any page until the person has logged in. */
import { get, send } from "./api.ts";
import { attempt, type Child, fill, form, h } from "./dom.ts";
import { link } from "./parts.ts";

async function logIn({ token }: Record<string, string>): Promise<void> {
  await send("POST", "/login", { token });
  location.reload();
}

function singleSignOn(): Child {
  const offer = h("div");
  attempt(async () => {
    const { sso } = await get<{ sso: boolean }>("/login/options");
    fill(offer, sso && h("p", {}, link("/login/sso", "Sign in with SSO")));
  });
  return offer;
}

export const login = (): Child =>
  h(
    "section",
    { class: "card login" },
    h("h1", {}, "Log in"),
    singleSignOn(),
    h("p", {}, "Open the link that ", h("code", {}, "crabtrap serve"), " printed when it started. It works once."),
    h(
      "p",
      {},
      "Or paste a token. The admin's is in the file ",
      h("code", {}, "admin-token"),
      " in crabtrap's home folder.",
    ),
    form(
      { class: "filters" },
      logIn,
      h("input", {
        type: "password",
        name: "token",
        required: true,
        autocomplete: "off",
        placeholder: "Token",
        "aria-label": "Token",
      }),
      h("button", { class: "primary" }, "Log in"),
    ),
  );
