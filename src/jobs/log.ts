/** Where jobs' events are kept: in the database that a fleet shares, or else in the home folder. */
import type { Sql } from "postgres";
import type { Location } from "../db/location.ts";
import { DatabaseJobLog } from "./database_log.ts";
import { FolderJobLog } from "./folder_log.ts";
import { type JobEvent, JobState } from "./state.ts";

/** The events of one job after a cursor, and the cursor after them. */
export interface News {
  id: string;
  events: JobEvent[];
  cursor: number;
}

export interface JobLog {
  /** Settles once the event would outlast a crash, and every later `read` would give it. */
  append(id: string, event: JobEvent): Promise<void>;
  /** Leaves out the jobs that have no news. A job's first cursor is 0. */
  read(jobs: { id: string; cursor: number }[]): Promise<News[]>;
  /** The ids that end so, of the jobs that began last, newest first. */
  newest(count: number, ending?: string): Promise<string[]>;
}

/** `sql` is used only for a server. The embedded database takes seconds to start, which a stop cannot wait for. */
export function jobLogAt({ home, databaseUrl }: Location, sql?: Sql): JobLog {
  return databaseUrl ? new DatabaseJobLog(sql!) : new FolderJobLog(home);
}

/** Those of these jobs that have begun. */
export async function statesOf(log: JobLog, ids: string[]): Promise<Map<string, JobState>> {
  const news = await log.read(ids.map((id) => ({ id, cursor: 0 })));
  const states = news.map(({ id, events }) =>
    [id, events.reduce((state, event) => state.add(event), new JobState())] as const
  );
  return new Map(states.filter(([, { begun }]) => begun));
}
