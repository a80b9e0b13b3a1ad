/** Follows the requests that match a query, as they begin and as they end. */
import { useEffect } from "preact/hooks";
import type { Listed } from "../../traffic/search.ts";
import { address, type Query } from "./api.ts";
import { useKept } from "./hooks.ts";
import type { Page } from "./paging.ts";

const RETRY_MS = 1000;
const DRAW_MS = 100;
/** Past this, new requests are only counted, so that a page left open stays quick. */
const MAX_ARRIVALS = 1000;
/** A request that is allowed at first can still be denied, and the stream must tell of that too. */
const MAY_CHANGE = ["decision", "decided_by", "code"] as const;

export interface Arrivals {
  /** By id, as each is now. It may no longer match. */
  rows: Map<string, Listed>;
  /** How many more there were. */
  missed: number;
  /** The last id of the latest page that was read. If the list does not reach up to it, requests are missing between. */
  readTo?: string | null;
  state?: "live" | "disconnected";
}

export const stillMatches = (row: Listed, query: Query): boolean =>
  MAY_CHANGE.every((name) => !query[name] || row[name] === query[name]);

/** What came before the stream opened is only in the list, so it reads the `newest` page each time that it opens. */
export function useArrivals(key: string, query: Query | undefined, newest: () => Promise<Page<Listed>>): Arrivals {
  const [arrivals, change] = useKept<Arrivals>(`${key} arrivals`, { rows: new Map(), missed: 0 });
  useEffect(() => {
    if (!query) return;
    const followed = {
      ...query,
      updates: "true",
      ...query.decision !== "deny" && { decision: "", decided_by: "", code: "" },
    };
    const undrawn: Listed[] = [];
    const draw = setInterval(
      () => undrawn.length > 0 && change((old) => withRows(old, undrawn.splice(0), query)),
      DRAW_MS,
    );
    let stream: EventSource, retry: ReturnType<typeof setTimeout>;
    (function open(): void {
      stream = new EventSource(address("/api/requests/stream", followed));
      stream.addEventListener("request", ({ data }) => undrawn.push(JSON.parse(data)));
      stream.addEventListener(
        "ready",
        () =>
          newest().then(
            (page) => change((old) => withNewest(old, page, query)),
            () => stream.dispatchEvent(new Event("error")),
          ),
      );
      // A browser gives up on a stream that is answered with an error, as during a restart.
      stream.addEventListener("error", () => {
        stream.close();
        change((old) => ({ ...old, state: "disconnected" }));
        retry = setTimeout(open, RETRY_MS);
      });
    })();
    return () => {
      stream.close();
      clearInterval(draw);
      clearTimeout(retry);
    };
  }, [key]);
  return arrivals;
}

function withRows(old: Arrivals, come: Listed[], query: Query): Arrivals {
  const next = { ...old, rows: new Map(old.rows) };
  for (const row of come) {
    const matches = stillMatches(row, query);
    if (next.rows.has(row.id) || (next.rows.size < MAX_ARRIVALS && (matches || row.decision === "deny"))) {
      next.rows.set(row.id, row);
    } else if (matches) next.missed++;
  }
  return next;
}

function withNewest(old: Arrivals, { rows, next }: Page<Listed>, query: Query): Arrivals {
  // The stream may have told of a request's end since this page was read.
  const news = rows.filter(({ id, duration_ms }) => duration_ms !== null || !old.rows.has(id));
  return { ...withRows(old, news, query), readTo: next, state: "live" };
}
