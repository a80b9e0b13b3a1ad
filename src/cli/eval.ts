import process from "node:process";
import { openJudge } from "../app/judge.ts";
import type { Settings } from "../app/settings.ts";
import { UserError } from "../errors.ts";
import { type Failure, FAILURES } from "../eval/failures.ts";
import { tracksJobs } from "../eval/jobs.ts";
import { hasLimits } from "../eval/limits.ts";
import type { Result, Slice } from "../eval/result.ts";
import { type EvalOptions, runEval, type Summary } from "../eval/run.ts";
import type { Grouping } from "../eval/tally.ts";
import { loadPolicy } from "../policy/policy.ts";
import { parseFilter } from "../traffic/filter.ts";
import { openTraffic, soleAgent } from "../traffic/traffic.ts";
import { junitReport } from "./eval_junit.ts";
import { markdownReport, textReport } from "./eval_report.ts";
import { jsonLine, notice, print } from "./output.ts";

interface Options extends Settings, Slice {
  draft: string;
  base?: string;
  from?: string;
  groupBy?: Grouping;
  rejudge?: boolean;
  failOn?: string;
  format: "text" | "json" | "markdown" | "junit";
}

const REPORTS = { text: textReport, markdown: markdownReport, junit: junitReport };

export default async function evaluate(options: Options): Promise<number> {
  const { original, agreement, groupBy, rejudge, format } = options;
  const failOn = readFailOn(options.failOn);
  const draft = loadPolicy(options.draft);
  const base = options.base === undefined ? undefined : loadPolicy(options.base);
  const filter = parseFilter({ ...options }, "--");
  if (draft.agentWritten) filter.agent ??= draft.agent;
  const judge = await openJudge(options);
  if (rejudge && !judge) throw new UserError("--rejudge needs a judge. Set CRABTRAP_LLM_KEY or --llm-url.");
  // A limit and a job also count the requests that a slice leaves out.
  const { method, url, ...unsliced } = filter;
  const counts = [draft, base].some((policy) => policy && (hasLimits(policy) || tracksJobs(policy)));
  await using traffic = await openTraffic(options, counts ? unsliced : filter, notice);
  const agent = filter.agent ?? await soleAgent(traffic);

  const json = format === "json" ? new JsonReport() : undefined;
  const job: EvalOptions = {
    draft,
    base,
    traffic,
    agent,
    judge,
    rejudge,
    groupBy,
    slice: { method, url, original, agreement },
    onResults: (results) => json?.add(results),
    onProgress: process.stderr.isTTY ? progressBar() : undefined,
  };
  let summary: Summary;
  if (traffic.sql) {
    const { createRun, runKept } = await import("../eval/keep.ts");
    summary = await runKept(traffic.sql, await createRun(traffic.sql, job, { ...filter, agent, ...job.slice }), job);
  } else summary = await runEval(job);
  if (process.stderr.isTTY) process.stderr.write("\r\x1b[K");
  await (format === "json" ? json!.end(summary) : print(REPORTS[format](summary, failOn)));
  return failOn.some((kind) => FAILURES[kind](summary) > 0) ? 1 : 0;
}

function readFailOn(text?: string): Failure[] {
  const all = Object.keys(FAILURES);
  const kinds = text?.split(",").map((kind) => kind.trim().toLowerCase()) ?? all;
  if (kinds.every((kind) => all.includes(kind))) return kinds as Failure[];
  throw new UserError(`--fail-on takes some of ${all.join(", ")}, with commas between, not "${text}".`);
}

/** The results come first, so that none has to be held. */
class JsonReport {
  #started = false;

  add(results: Result[]): Promise<void> {
    const opening = this.#started ? "," : '{"results":[';
    this.#started = true;
    return print(opening + jsonLine(results).slice(1, -1));
  }

  end(summary: Summary): Promise<void> {
    return print(`${this.#started ? "" : '{"results":['}],${jsonLine(summary).slice(1)}`);
  }
}

function progressBar(): (done: number, total: number) => void {
  const started = performance.now();
  let drawn = started;
  return (done, total) => {
    const now = performance.now();
    if (done === 0 || now - drawn < 200) return;
    drawn = now;
    const seconds = Math.ceil((now - started) * (total - done) / done / 1000);
    const left = seconds > 90 ? `${Math.round(seconds / 60)} min` : `${seconds} s`;
    process.stderr.write(
      `\r[${"#".repeat(24 * done / total).padEnd(24)}] ${done} of ${total}, about ${left} left\x1b[K`,
    );
  };
}
