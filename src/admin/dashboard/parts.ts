/** The pieces that pages are made of. */
import { useState } from "preact/hooks";
import { address, type Query } from "./api.ts";
import { type Child, component, h } from "./dom.ts";
import { count, words } from "./format.ts";
import { type Loaded, useAction } from "./hooks.ts";
import { state } from "./state.ts";

export const link = (href: string, ...children: Child[]): Child => h("a", { href }, ...children);
export const muted = (...children: Child[]): Child => h("span", { class: "muted" }, ...children);
export const empty = (...children: Child[]): Child => h("p", { class: "empty" }, ...children);
export const warning = (text: Child): Child => h("p", { class: "warning", role: "status" }, text);
export const code = (text: Child): Child => h("pre", { tabindex: 0 }, text);
export const command = (text: string): Child => h("code", {}, text);
export const grid = (...cards: Child[]): Child => h("div", { class: "grid" }, ...cards);
export const row = (...children: Child[]): Child => h("div", { class: "filters" }, ...children);
export const badge = (kind: string | null, look?: string): Child =>
  kind ? h("span", { class: "badge", "data-kind": look ?? kind }, words(kind)) : muted("–");
export const heading = (title: string, ...tools: Child[]): Child =>
  h("div", { class: "heading" }, h("h1", {}, title), ...tools);
export const card = (title: Child, ...children: Child[]): Child =>
  h("section", { class: "card" }, h("h3", {}, title), ...children);

/** A number, as a link to the requests that it counts. */
export const counted = (value: number, query: Query, text: Child = count(value)): Child =>
  value > 0 ? link(address("#/traffic", query), text) : text;

/** Says why the person has no button. */
export const needs = (role: string, what: string): Child =>
  muted(
    `Only ${role} can ${what}; you are logged in as ${state.person!.role}${
      state.person!.agents ? " of some agents" : ""
    }.`,
  );

/** Draws what was loaded, under any failure to load it again. */
export function shown<T>({ value, failure }: Loaded<T>, draw: (value: T) => Child): Child {
  return [failure && warning(failure), value === undefined ? !failure && empty("Loading…") : draw(value)];
}

/** The second press of a double one may come after the first has been carried out. */
const isSecondPress = ({ detail }: MouseEvent): boolean => detail > 1;

const actionButton = component(({ text, press, more }: { text: string; press(): unknown; more: object }) => {
  const { busy, run } = useAction();
  const onClick = (event: MouseEvent) => isSecondPress(event) || run(press);
  // A disabled button would lose the focus.
  return h("button", { type: "button", "aria-busy": busy || undefined, onClick, ...more }, text);
});

export const button = (text: string, press: () => unknown, more: object = {}): Child =>
  actionButton({ text, press, more });

export const form = component(
  ({ submit, fields }: { submit(values: Record<string, string>): unknown; fields: Child[] }) => {
    const { busy, run } = useAction();
    return h("form", {
      "aria-busy": busy || undefined,
      onClick: (event: MouseEvent) =>
        isSecondPress(event) && event.target instanceof HTMLButtonElement && event.preventDefault(),
      onSubmit(event: SubmitEvent) {
        event.preventDefault();
        const values = Object.fromEntries(new FormData(event.target as HTMLFormElement)) as Record<string, string>;
        run(() => submit(values));
      },
    }, ...fields);
  },
);

export const figures = (...all: [name: string, value: Child, note?: Child][]): Child =>
  h(
    "dl",
    { class: "figures" },
    all.map(([name, value, note]) => h("div", {}, h("dt", {}, name), h("dd", {}, h("b", {}, value), muted(note)))),
  );

/** Names without a value are left out. */
export const facts = (all: [name: string, value: Child][]): Child =>
  h(
    "dl",
    { class: "facts" },
    all.filter(([, value]) => value).map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]),
  );

export const bar = (part: number, whole: number): Child =>
  h("span", { class: "bar" }, h("span", { style: { width: `${100 * part / (whole || 1)}%` } }));

export const copyButton = component(({ label, text }: { label: string; text: string }) => {
  const [copied, setCopied] = useState<string>();
  return button(copied === text ? "Copied" : label, async () => {
    if (!isSecureContext) throw new Error("A browser copies only on HTTPS or loopback. Select the text instead.");
    await navigator.clipboard.writeText(text);
    setCopied(text);
  });
});
