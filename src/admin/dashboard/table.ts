import { type Child, h } from "./dom.ts";
import { empty } from "./parts.ts";

/**
 * A heading, a cell, and the classes of both: `number`, `mono`, `wide` for the one that takes the room, and `why` for
 * a sentence. On a phone a row wraps, and a number is shown after its heading.
 */
export type Column<Row> = [title: string, cell: (row: Row) => Child, classes?: string];

/** Rows that have an `id` keep their elements, and so the focus, as the list changes. */
export function table<Row extends object>(columns: Column<Row>[], rows: Row[], none?: Child): Child {
  if (rows.length === 0) return none && empty(none);
  const head = h("tr", {}, columns.map(([title, , classes]) => h("th", { class: classes, scope: "col" }, title)));
  const body = rows.map((row) =>
    h(
      "tr",
      { key: "id" in row ? row.id : undefined },
      columns.map(([title, cell, classes]) => h("td", { class: classes, "data-title": title }, cell(row))),
    )
  );
  return h("table", {}, h("thead", {}, head), h("tbody", {}, body));
}
