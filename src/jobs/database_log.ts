/** One row an event. A cursor is a row's position. */
import type { Sql } from "postgres";
import type { JobLog, News } from "./log.ts";
import type { JobEvent } from "./state.ts";

export class DatabaseJobLog implements JobLog {
  constructor(private readonly sql: Sql) {}

  async append(id: string, event: JobEvent): Promise<void> {
    // Under the lock, one job's rows become visible in the order of their positions, so a cursor skips none.
    await this.sql`
      insert into crabtrap.job_events (job, event, begins)
      select ${id}, ${JSON.stringify(event)}, ${"begun" in event} from pg_advisory_xact_lock(hashtext(${id}))`;
  }

  async read(jobs: { id: string; cursor: number }[]): Promise<News[]> {
    const wanted = JSON.stringify(jobs.map(({ id, cursor }) => ({ id, cursor })));
    const rows = await this.sql<{ job: string; position: string; event: string }[]>`
      select job, position, event from json_to_recordset(${wanted}::text::json) as wanted (id text, cursor bigint)
      join crabtrap.job_events on job = wanted.id and position > wanted.cursor order by position`;
    return [...Map.groupBy(rows, ({ job }) => job)].map(([id, rows]) => ({
      id,
      events: rows.map(({ event }) => JSON.parse(event)),
      cursor: Number(rows.at(-1)!.position),
    }));
  }

  async newest(count: number, ending = ""): Promise<string[]> {
    const rows = await this.sql`
      select job from crabtrap.job_events where begins and job like ${`%${ending}`} order by position desc limit ${count}`;
    return [...new Set(rows.map(({ job }) => job as string))];
  }
}
