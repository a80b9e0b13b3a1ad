/** A table that is read a page at a time, and may grow at the top. */
import { type Child, h } from "./dom.ts";
import { button, type Column, empty, rowOf, table } from "./parts.ts";

export type Read<Row> = (cursor?: string | null) => Promise<{ rows: Row[]; next: string | null }>;

export async function pagedTable<Row>(
  columns: Column<Row>[],
  read: Read<Row>,
  none: Child,
): Promise<{ element: HTMLElement; body: HTMLElement }> {
  const rows = table(columns, []);
  const body = rows.querySelector("tbody")!;
  const more = button("Show more", load);
  let cursor: string | null | undefined;

  async function load(): Promise<void> {
    more.disabled = true;
    try {
      const before = body.rows.length;
      do {
        const page = await read(cursor);
        body.append(...page.rows.map((row) => rowOf(columns, row)));
        cursor = page.next;
      } while (cursor && body.rows.length === before);
      more.hidden = !cursor;
    } finally {
      more.disabled = false;
    }
  }

  await load();
  return { element: h("section", { class: "card paged" }, rows, empty(none), more), body };
}
