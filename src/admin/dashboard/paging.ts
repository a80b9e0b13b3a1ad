/** A table that is read a page at a time, and may grow at the top. */
import { type Child, h } from "./dom.ts";
import { button, type Column, empty, rowOf, table } from "./parts.ts";

export type Read<Row> = (cursor?: string | null) => Promise<{ rows: Row[]; next: string | null }>;

/** A search that has found nothing for this long shows the page, and goes on when asked. */
const SEARCH_MS = 1000;

export async function pagedTable<Row>(
  columns: Column<Row>[],
  read: Read<Row>,
  none: Child,
): Promise<{ element: HTMLElement; body: HTMLElement }> {
  const rows = table(columns, []);
  const body = rows.querySelector("tbody")!;
  const more = button("Show more", load);
  const nothing = empty(none);
  let cursor: string | null | undefined;

  async function load(): Promise<void> {
    more.disabled = true;
    try {
      const [before, deadline] = [body.rows.length, performance.now() + SEARCH_MS];
      do {
        const page = await read(cursor);
        body.append(...page.rows.map((row) => rowOf(columns, row)));
        cursor = page.next;
      } while (cursor && body.rows.length === before && performance.now() < deadline);
      const shown = empty(cursor ? "Nothing found so far. Show more to search further back." : none);
      nothing.replaceChildren(...shown.childNodes);
      more.hidden = !cursor;
    } finally {
      more.disabled = false;
    }
  }

  await load();
  return { element: h("section", { class: "card paged" }, rows, nothing, more), body };
}
