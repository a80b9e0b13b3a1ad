/** Controls whose values are kept in the page's address. */
import { address, type Query } from "./api.ts";
import { type Child, form, h } from "./dom.ts";

export type Choices = Record<string, string>;

export const PERIODS: Choices = {
  "1h": "Last hour",
  "24h": "Last 24 hours",
  "7d": "Last 7 days",
  "30d": "Last 30 days",
  "": "All time",
};

export const anyOf = (any: string, values: string[]): Choices => ({
  "": any,
  ...Object.fromEntries(values.map((value) => [value, value])),
});
export const ACTIONS = ["allow", "deny", "ask"];
export const METHODS = anyOf("Any method", ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS", "CONNECT"]);

/** A value from the address that is not among the choices becomes one. */
export function choice(name: string, label: string, choices: Choices, query: Query): HTMLElement {
  const chosen = query[name] ?? "";
  const options = Object.entries({ ...choices, ...Object.hasOwn(choices, chosen) ? {} : { [chosen]: chosen } });
  return h(
    "select",
    { name, "aria-label": label },
    options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
  );
}

export const urlSearch = (query: Query): HTMLElement =>
  h("input", {
    type: "search",
    name: "url",
    value: query.url ?? "",
    placeholder: "Search URLs",
    "aria-label": "Search URLs",
  });

export function filters(path: string, ...controls: Child[]): HTMLElement {
  const element: HTMLFormElement = form(
    { class: "filters", change: () => element.requestSubmit() },
    (values) => location.hash = address(path, values),
    controls,
  );
  return element;
}
