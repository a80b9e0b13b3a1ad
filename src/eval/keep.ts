/** Runs an eval and keeps it in the database. */
import { gzipSync } from "node:zlib";
import type { Sql } from "postgres";
import { reconnecting } from "../db/database.ts";
import { causeOf } from "../errors.ts";
import type { Result } from "./result.ts";
import { type EvalOptions, runEval, type Summary } from "./run.ts";

const RUNS_KEPT = 100;
const PAGE_RESULTS = 1000;
const PROGRESS_MS = 1000;
/** A run that waits for the judge makes no progress, and must still show that it lives. */
const HEARTBEAT_MS = 3000;

/** `chosen` holds the filters and slices as the user gave them, to be shown with the run. */
export async function createRun(
  sql: Sql,
  { draft, base }: Pick<EvalOptions, "draft" | "base">,
  chosen: object,
): Promise<number> {
  const about = JSON.stringify({ draft: draft.file, draft_hash: draft.hash, base: base?.file, chosen });
  const policies = JSON.stringify({ draft: draft.text, base: base?.text });
  const [{ id }] = await reconnecting(() =>
    sql`insert into crabtrap.eval_runs (about, policies) values (${about}, ${policies}) returning id`
  );
  await reconnecting(() => sql`delete from crabtrap.eval_runs where id <= ${id - RUNS_KEPT}`);
  return id;
}

/** `runEval`, with its progress, results and end written to a run. */
export async function runKept(sql: Sql, id: number, options: EvalOptions): Promise<Summary> {
  const update = (values: Record<string, string | number>) =>
    reconnecting(() => sql`update crabtrap.eval_runs set ${sql(values)}, updated_at = now() where id = ${id}`);
  const unsaved: Result[] = [];
  let pages = 0;
  const savePage = (): Promise<unknown> => {
    const results = unsaved.splice(0, PAGE_RESULTS);
    const page = {
      run: id,
      number: pages++,
      changed: results.some(({ change }) => change !== "same"),
      results: gzipSync(JSON.stringify(results), { level: 1 }),
    };
    return reconnecting(() => sql`insert into crabtrap.eval_pages ${sql(page)} on conflict do nothing`);
  };
  let progress = { done: 0, total: 0 };
  let reported = -Infinity;
  const heartbeat = setInterval(() => update(progress).catch(() => {}), HEARTBEAT_MS);
  try {
    const summary = await runEval({
      ...options,
      async onResults(results) {
        for (const result of results) unsaved.push(result);
        while (unsaved.length >= PAGE_RESULTS) await savePage();
        await options.onResults?.(results);
      },
      async onProgress(done, total) {
        progress = { done, total };
        if (performance.now() - reported > PROGRESS_MS) {
          await update(progress);
          reported = performance.now();
        }
        await options.onProgress?.(done, total);
      },
    });
    if (unsaved.length > 0) await savePage();
    const { total, same, newly_allowed, newly_denied, newly_asked, errors } = summary;
    const counts = JSON.stringify({ total, same, newly_allowed, newly_denied, newly_asked, errors });
    await update({ ...progress, status: "done", counts, summary: JSON.stringify(summary) });
    return summary;
  } catch (error) {
    await update({
      ...progress,
      status: options.signal?.aborted ? "stopped" : "failed",
      error: JSON.stringify(causeOf(error)),
    });
    throw error;
  } finally {
    clearInterval(heartbeat);
  }
}

/** Shows a run as stopped at once, while its last calls to the judge may still be under way. */
export async function markStopped(sql: Sql, id: number, why: string): Promise<void> {
  await reconnecting(() =>
    sql`
      update crabtrap.eval_runs set status = 'stopped', error = ${JSON.stringify(why)}
      where id = ${id} and status = 'running'`
  );
}
