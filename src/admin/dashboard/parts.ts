/** The pieces that pages are made of. */
import { type Child, fill, h } from "./dom.ts";
import { words } from "./format.ts";

/** A heading, a cell, and the classes of both: `number`, `wide`, `mono`, or `extra` for what a phone leaves out. */
export type Column<Row> = [title: string, cell: (row: Row) => Child, classes?: string];

export const link = (href: string, ...children: Child[]): HTMLElement => h("a", { href }, children);
export const muted = (...children: Child[]): HTMLElement => h("span", { class: "muted" }, children);
export const empty = (...children: Child[]): HTMLElement => h("p", { class: "empty" }, children);
export const code = (text: string): HTMLElement => h("pre", { tabindex: 0 }, text);
export const grid = (...cards: Child[]): HTMLElement => h("div", { class: "grid" }, cards);
export const badge = (kind: string | null): HTMLElement =>
  kind ? h("span", { class: "badge", "data-kind": kind }, words(kind)) : muted("–");
export const heading = (title: string, ...tools: Child[]): HTMLElement =>
  h("div", { class: "heading" }, h("h1", {}, title), tools);
export const card = (title: Child, ...children: Child[]): HTMLElement =>
  h("section", { class: "card" }, h("h3", {}, title), children);
export const button = (text: string, click: (event: Event) => unknown): HTMLButtonElement =>
  h("button", { type: "button", click }, text);

export const rowOf = <Row>(columns: Column<Row>[], row: Row): HTMLElement =>
  h("tr", {}, columns.map(([, cell, classes]) => h("td", { class: classes }, cell(row))));

export function table<Row>(columns: Column<Row>[], rows: Row[], none?: string): HTMLElement {
  if (none && rows.length === 0) return empty(none);
  const head = h("tr", {}, columns.map(([title, , classes]) => h("th", { class: classes, scope: "col" }, title)));
  return h("table", {}, h("thead", {}, head), h("tbody", {}, rows.map((row) => rowOf(columns, row))));
}

export const figures = (...all: [name: string, value: string, note?: string][]): HTMLElement =>
  h(
    "dl",
    { class: "figures" },
    all.map(([name, value, note]) => h("div", {}, h("dt", {}, name), h("dd", {}, h("b", {}, value), muted(note)))),
  );

/** Names without a value are left out. */
export const facts = (all: [name: string, value: Child][]): HTMLElement =>
  h(
    "dl",
    { class: "facts" },
    all.filter(([, value]) => value).map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]),
  );

export function bar(part: number, whole: number): HTMLElement {
  const filled = h("span");
  filled.style.width = `${100 * part / (whole || 1)}%`;
  return h("span", { class: "bar" }, filled);
}

export function snippet(kind: string, text: string): Child {
  const copy = button(`Copy as a ${kind}`, async () => {
    if (!isSecureContext) throw new Error("A browser copies only on HTTPS or loopback. Select the text instead.");
    await navigator.clipboard.writeText(text);
    fill(copy, "Copied");
  });
  return card([`As a policy ${kind}`, copy], code(text));
}
