/** Controls whose values are kept in the page's address. */
import { useLayoutEffect, useRef } from "preact/hooks";
import { address, get, loadedAgents, type Query } from "./api.ts";
import { type Child, component, h } from "./dom.ts";
import { words } from "./format.ts";
import { useLoad } from "./hooks.ts";

export type Choices = Record<string, string>;

export const PERIODS: Choices = {
  "1h": "Last hour",
  "24h": "Last 24 hours",
  "7d": "Last 7 days",
  "30d": "Last 30 days",
  "": "All time",
};

/** A period as the time at which it begins now, so that a count and its link mean the same requests. */
export function startOfPeriod(since: Query[string]): string | undefined {
  const [, number, unit] = since?.match(/^(\d+)([hd])$/) ?? [];
  return unit
    ? new Date(Date.now() - Number(number) * (unit === "h" ? 3600e3 : 86400e3)).toISOString()
    : since ?? undefined;
}

export const anyOf = (any: string, values: string[]): Choices => ({
  "": any,
  ...Object.fromEntries(values.map((value) => [value, value])),
});
export const ACTIONS = ["allow", "deny", "ask"];
export const METHODS = anyOf("Any method", ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS", "CONNECT"]);

/** Those that this proxy has loaded, and those that have logged a request through any. */
export function useAgents(): string[] {
  const { value = [] } = useLoad("agents", async (signal) => {
    const [loaded, logged] = await Promise.all([
      loadedAgents(signal),
      get<{ agents: string[] }>("/api/stats/agents", {}, signal),
    ]);
    return [...new Set([...loaded.map(({ agent }) => agent), ...logged.agents])].sort();
  }, () => 10_000);
  return value;
}

/** A value from the address that is not among the choices becomes one. */
export function choice(name: string, label: string, choices: Choices, query: Query, more: object = {}): Child {
  const value = query[name] ?? "";
  const options = Object.entries({
    ...choices,
    ...Object.hasOwn(choices, value) ? {} : { [value]: `${label}: ${value}` },
  });
  const onChange = ({ target }: Event) => (target as HTMLSelectElement).form!.requestSubmit();
  return h(
    "select",
    { name, value, "aria-label": label, onChange, ...more },
    options.map(([value, text]) => h("option", { key: value, value }, text)),
  );
}

/** Only a change of the address sets its text, so no redrawing can lose what is being typed. */
export const textFilter = component(({ name, label, query }: { name: string; label: string; query: Query }) => {
  const input = useRef<HTMLInputElement>(null);
  // A plain effect runs a frame later, and would erase what was typed in between.
  useLayoutEffect(() => void (input.current!.value = query[name] ?? ""), [query[name]]);
  const onInput = () => input.current!.value || input.current!.form!.requestSubmit();
  return h("input", { ref: input, type: "search", name, placeholder: label, "aria-label": label, onInput });
});

/** Filters that only a link sets, each with a way to drop it. */
export const chips = (path: string, query: Query, names: string[]): Child =>
  names.filter((name) => query[name]).map((name) =>
    h(
      "a",
      { class: "chip", href: address(path, { ...query, [name]: "" }), title: "Remove this filter" },
      `${words(name)}: ${query[name]} ×`,
    )
  );

/** What the address has and the controls do not is kept. */
export const filters = (path: string, query: Query, ...controls: Child[]): Child =>
  h(
    "form",
    {
      class: "filters",
      onSubmit(event: SubmitEvent) {
        event.preventDefault();
        const values = Object.fromEntries(new FormData(event.target as HTMLFormElement)) as Query;
        location.hash = address(path, { ...query, ...values });
      },
    },
    ...controls,
    h("button", { hidden: true }),
  );
