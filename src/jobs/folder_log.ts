/** One file a job, with one event a line. A cursor counts bytes. */
import { Buffer } from "node:buffer";
import { appendFileSync, existsSync, mkdirSync, readdirSync, statSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { readJson } from "../json.ts";
import type { JobLog, News } from "./log.ts";
import type { JobEvent } from "./state.ts";

const ENDING = ".jsonl";

export class FolderJobLog implements JobLog {
  #folder: string;

  constructor(home: string) {
    this.#folder = join(home, "jobs");
  }

  async append(id: string, event: JobEvent): Promise<void> {
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    // The first line break ends whatever a power cut has left half written.
    appendFileSync(this.#path(id), `\n${JSON.stringify(event)}\n`, { mode: 0o600 });
    if (!("read" in event || "stopped" in event)) return;
    await using file = await open(this.#path(id), "a");
    await file.datasync();
  }

  // deno-lint-ignore require-await -- A failure must be a rejection.
  async read(jobs: { id: string; cursor: number }[]): Promise<News[]> {
    return jobs.flatMap(({ id, cursor }) => {
      const size = statSync(this.#path(id), { throwIfNoEntry: false })?.size ?? 0;
      if (size <= cursor) return [];
      using file = Deno.openSync(this.#path(id));
      const bytes = Buffer.alloc(size - cursor);
      file.seekSync(cursor, Deno.SeekMode.Start);
      file.readSync(bytes);
      const end = bytes.lastIndexOf("\n") + 1;
      const events = bytes.toString("utf8", 0, end).split("\n").flatMap((line) => line && readJson(line) || []);
      return [{ id, events: events as JobEvent[], cursor: cursor + end }];
    });
  }

  newest(count: number, ending = ""): Promise<string[]> {
    const ids = (existsSync(this.#folder) ? readdirSync(this.#folder) : [])
      .filter((name) => name.endsWith(ending + ENDING)).map((name) => name.slice(0, -ENDING.length));
    const began = ids.map((id) => {
      const { birthtimeMs, mtimeMs } = statSync(this.#path(id));
      return { id, time: birthtimeMs || mtimeMs };
    });
    return Promise.resolve(began.sort((a, b) => b.time - a.time).slice(0, count).map(({ id }) => id));
  }

  #path(id: string): string {
    return join(this.#folder, id + ENDING);
  }
}
