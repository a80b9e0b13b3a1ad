/** Tries each part that the proxy needs, as the proxy would use it. */
import { orderProxies } from "../app/control.ts";
import { openJudge } from "../app/judge.ts";
import type { Settings } from "../app/settings.ts";
import { describeStranded, strandedFolders } from "../audit/folders.ts";
import { openAuditReader } from "../audit/reader.ts";
import { JournalSegment, probeFolder } from "../audit/segment.ts";
import { openAuthority } from "../ca/authority.ts";
import { journalFolder } from "../db/location.ts";
import { decide } from "../decide/decide.ts";
import { causeOf, UserError } from "../errors.ts";
import { parsePolicy } from "../policy/policy.ts";
import { writtenRequest } from "../request/view.ts";
import { jsonLine, notice, print, printable } from "./output.ts";

interface Finding {
  result: "ok" | "skipped" | "failed";
  detail: string;
}

const CHECKS: Record<string, (settings: Settings) => Promise<Finding | undefined> | Finding | undefined> = {
  ca: checkCa,
  journal: checkJournal,
  database: checkDatabase,
  backlog: checkBacklog,
  proxy: checkProxies,
  judge: checkJudge,
};

export default async function doctor(options: Settings & { format: "text" | "json" }): Promise<number> {
  let failed = false;
  for (const [check, run] of Object.entries(CHECKS)) {
    const finding = await Promise.try(run, options).catch((error) => ({ result: "failed", detail: causeOf(error) }));
    if (!finding) continue;
    const { result, detail } = finding;
    failed ||= result === "failed";
    await print(
      options.format === "json"
        ? jsonLine({ check, result, detail })
        : printable(`${result.padEnd(7)} ${check.padEnd(8)} ${detail}`),
    );
  }
  return failed ? 1 : 0;
}

async function checkCa(settings: Settings): Promise<Finding> {
  const authority = await openAuthority(settings);
  authority.mint("example.com");
  return { result: "ok", detail: `${authority.certPath} is current, and its key signs.` };
}

function checkJournal(settings: Settings): Finding {
  const folder = journalFolder(settings);
  try {
    new JournalSegment(folder).close();
    probeFolder(folder);
  } catch (error) {
    throw new UserError(`Cannot write to ${folder}: ${causeOf(error)}. Make it writable, or choose another --home.`);
  }
  return { result: "ok", detail: `${folder} can be written.` };
}

async function checkDatabase(settings: Settings): Promise<Finding> {
  const { databaseUrl } = settings;
  try {
    await using database = await openAuditReader(settings, notice);
    const [{ version, writable }] = await database.sql`
      SELECT current_setting('server_version') AS version,
        current_setting('transaction_read_only') = 'off' AND has_table_privilege('crabtrap.records', 'INSERT') AS writable`;
    if (!writable) throw new UserError("The database is read-only for this user.");
    return { result: "ok", detail: `${databaseUrl ? "" : "Embedded "}Postgres ${version} takes records.` };
  } catch (error) {
    const mend = databaseUrl
      ? "Check --database-url, that the server is up, and that its user may create and write tables."
      : "Choose another --home, or a server with --database-url.";
    throw new UserError(`${causeOf(error).replace(/\.$/, "")}. ${mend}`);
  }
}

/** After the database's check, which loads all that is meant for it. */
function checkBacklog(settings: Settings): Finding | undefined {
  const own = journalFolder(settings);
  const detail = strandedFolders(own).map((other) => describeStranded(other, own)).join(" ");
  return detail ? { result: "failed", detail } : undefined;
}

async function checkProxies({ home }: Settings): Promise<Finding | undefined> {
  const reports = await orderProxies(home, {});
  if (reports.length === 0) return undefined;
  const faults = reports.flatMap(({ agents, error, unready, warnings = [] }) => {
    const proxy = `The proxy for ${agents.map(({ agent }) => agent).join(", ")}`;
    return error ??
      [...unready ? [`${proxy} takes no requests: ${unready}.`] : [], ...warnings.map((text) => `${proxy}: ${text}.`)];
  });
  if (faults.length > 0) return { result: "failed", detail: faults.join(" ") };
  return { result: "ok", detail: `Each proxy that runs in this home takes requests: ${reports.length}.` };
}

async function checkJudge(settings: Settings): Promise<Finding> {
  const judge = await openJudge(settings);
  if (!judge) {
    const detail = "None is set, so what no rule allows is denied. For one, set CRABTRAP_LLM_KEY or --llm-url.";
    return { result: "skipped", detail };
  }
  const policy = parsePolicy("instructions: The agent may read any page of docs.example.com.", "doctor.yaml");
  const request = writtenRequest("GET", "https://docs.example.com/guide");
  const { decision, decided_by, reason, judge: usage } = await decide(request, policy, judge);
  if (decided_by !== "judge" || !usage) throw new UserError(reason);
  const { model, duration_ms, prompt_tokens, completion_tokens } = usage;
  const cost = `${duration_ms} ms, with ${prompt_tokens} + ${completion_tokens} tokens`;
  const doubt = decision === "allow" ? "" : " It denied a request that it should allow; consider another --llm-model.";
  return { result: "ok", detail: `${model} gave a verdict in ${cost}.${doubt}` };
}
