import type { Sql } from "postgres";
import type { Detail } from "../audit/row.ts";
import type { TrafficRecord } from "./file.ts";

/** Past requests, wherever they are kept. */
export interface Traffic extends AsyncDisposable {
  /** Oldest first. It may be read again. */
  pages(detail: Detail): AsyncIterable<TrafficRecord[]>;
  count(): Promise<number>;
  agents(): Promise<string[]>;
  /** Absent for a file. */
  sql?: Sql;
}
