/** A list that is read a page at a time. */
import { type Child, h } from "./dom.ts";
import { type Loaded, useKept, useLoad } from "./hooks.ts";
import { button } from "./parts.ts";
import { type Column, table } from "./table.ts";

export interface Page<Row> {
  rows: Row[];
  next: string | null;
}

type Read<Row> = (cursor: string | null, signal?: AbortSignal) => Promise<Page<Row>>;

/** A search that has found nothing for this long shows the page, and goes on when asked. */
const SEARCH_MS = 1000;

async function search<Row>(read: Read<Row>, cursor: string | null, signal?: AbortSignal): Promise<Page<Row>> {
  for (const end = performance.now() + SEARCH_MS;;) {
    const page = await read(cursor, signal);
    if (page.rows.length > 0 || !page.next || performance.now() > end) return page;
    cursor = page.next;
  }
}

export interface Pages<Row> extends Loaded<Page<Row>> {
  /** The list of an earlier key stays in sight meanwhile, so that the page does not jump. */
  loading: boolean;
  more(): Promise<void>;
}

/** The pages that have been read stay, also after Back. Only a new `key` starts from the first again. */
export function usePages<Row>(key: string, read: Read<Row>): Pages<Row> {
  const [known, setKnown] = useKept<Page<Row> | undefined>(`${key} pages`, undefined);
  const first = useLoad(key, async (signal) => {
    const page = known ?? await search(read, null, signal);
    setKnown(() => page);
    return page;
  });
  return {
    ...first,
    value: known ?? first.value,
    loading: !known,
    async more() {
      if (!known?.next) return;
      const { rows, next } = await search(read, known.next);
      setKnown(() => ({ rows: [...known.rows, ...rows], next }));
    },
  };
}

export function pagedTable<Row extends object>(
  columns: Column<Row>[],
  { rows, next }: Page<Row>,
  { more, loading }: Pages<Row>,
  none: Child,
): Child {
  /** The keyboard goes on from the first new row, once that is drawn. */
  async function showMore(): Promise<void> {
    await more();
    requestAnimationFrame(() =>
      document.querySelectorAll(".paged tbody tr")[rows.length]?.querySelector("a")?.focus({ preventScroll: true })
    );
  }
  return h(
    "section",
    { class: "card paged", "aria-busy": loading || undefined },
    table(
      columns,
      rows,
      loading ? "Loading…" : next ? "Nothing found so far. Show more to search further back." : none,
    ),
    next && button("Show more", showMore),
  );
}
