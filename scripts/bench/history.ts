/** Times the commands that read history, on generated traffic. Usage: bench:history [COMMAND…] [--records N] [--database-url URL] */
import { appendFileSync, existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { Journal } from "../../src/audit/journal.ts";
import { openAuditReader } from "../../src/audit/reader.ts";
import { journalFolder } from "../../src/db/location.ts";
import { jobLogAt } from "../../src/jobs/log.ts";
import { shortId } from "../../src/short_id.ts";
import { generateTraffic } from "./history/traffic.ts";
import { installed } from "./installed.ts";
import { findProgram } from "./processes.ts";
import { table } from "./report.ts";

const { values: options, positionals: only } = parseArgs({
  allowPositionals: true,
  options: {
    records: { type: "string", default: "1000000" },
    folder: { type: "string", default: "/tmp/history" },
    "database-url": { type: "string" },
  },
});
const records = Number(options.records);
const file = join(options.folder, `traffic-${records}.jsonl`);
const draft = join(options.folder, "draft.yaml");
const home = join(options.folder, "home");
const location = { home, databaseUrl: options["database-url"] };
const MAX_MB = 500;

const HOSTS = ["api.github.com", "api.anthropic.com", "mcp.example.com"];
const DATABASE = location.databaseUrl ? "server" : "embedded";
/** Among the oldest, which a search from the newest finds last. */
const ID = shortId(generateTraffic(records).find(({ decision }) => decision === "deny")!.id);
const DRY = ["--dry-run", "--policy", draft];
const COMMANDS: { name: string; seconds: number; flags?: string[]; readsFiles?: true }[] = [
  { name: "stats", seconds: 5, readsFiles: true },
  { name: "build-policy", seconds: 30, flags: ["--agent", "triage"], readsFiles: true },
  {
    name: "eval",
    seconds: 30,
    flags: ["--agent", "triage", "--draft", draft, "--fail-on", "errors"],
    readsFiles: true,
  },
  { name: "allow --last", seconds: 1, flags: DRY },
  { name: `allow ${ID}`, seconds: 1, flags: DRY },
  { name: "jobs", seconds: 1 },
  { name: "audit", seconds: 1, flags: ["--limit", "50"] },
  { name: "audit --job last", seconds: 1 },
  { name: `label ${ID} deny`, seconds: 1 },
  { name: "audit verify", seconds: 30 },
];

function writeFile(): void {
  writeFileSync(`${file}.new`, "");
  let text = "";
  for (const record of generateTraffic(records)) {
    if ((text += `${JSON.stringify(record)}\n`).length < 1e6) continue;
    appendFileSync(`${file}.new`, text);
    text = "";
  }
  appendFileSync(`${file}.new`, text);
  Deno.renameSync(`${file}.new`, file);
}

/** Through the journal, as the proxy's records go. A database that holds the records already is left as it is. */
async function fillDatabase(): Promise<void> {
  await using reader = await openAuditReader(location, console.error);
  const [{ held }] = await reader.sql`select count(*)::float8 as held from crabtrap.records`;
  if (held === records) return;
  if (held > 0) throw new Error(`The database holds ${held} other records. Give an empty one.`);
  const journal = new Journal(journalFolder(location), console.error, Infinity);
  const [jobs, begun] = [jobLogAt(location, reader.sql), new Set<string>()];
  for (const record of generateTraffic(records)) {
    const { id, job, agent, time, status, duration_ms, bytes_sent = 0, bytes_received = 0 } = record;
    if (!begun.has(job!)) await jobs.append(job!, { begun: { agent, kind: "token", time } });
    begun.add(job!);
    journal.begin(record);
    journal.finish(id, { status, duration_ms: duration_ms!, bytes_sent, bytes_received });
  }
  await journal.close();
  const start = performance.now();
  await reader.load();
  console.error(`Loaded in ${((performance.now() - start) / 1000).toFixed(1)} s.`);
}

async function timed(name: string, source: string, target: number, flags: string[]): Promise<string[]> {
  // An empty environment names no model, so that none is called.
  const kept = Object.entries(Deno.env.toObject()).filter(([name]) => ["HOME", "PATH", "DENO_DIR"].includes(name));
  const { success, stderr } = await new Deno.Command(findProgram("time"), {
    args: ["-f", "%e %M", await installed(), ...name.split(" "), ...flags],
    clearEnv: true,
    env: { ...Object.fromEntries(kept), CRABTRAP_HOME: home, CRABTRAP_DATABASE_URL: location.databaseUrl ?? "" },
    stdout: "null",
  }).output();
  const lines = new TextDecoder().decode(stderr).trim().split("\n");
  const [seconds, kilobytes] = lines.at(-1)!.split(" ").map(Number);
  const megabytes = Math.round(kilobytes * 1024 / 1e6);
  // The embedded database runs inside the command, and the bound on memory is beside the database.
  const met = seconds <= target && (megabytes < MAX_MB || source === "embedded");
  return [
    name,
    source,
    `${seconds} s`,
    `${megabytes} MB`,
    success ? `${target} s: ${met ? "met" : "missed"}` : `failed: ${lines[0]}`,
  ];
}

Deno.mkdirSync(options.folder, { recursive: true });
writeFileSync(draft, JSON.stringify({ agent: "triage", allow: HOSTS.map((host) => ({ prefix: `https://${host}/` })) }));
if (!existsSync(file)) writeFile();
await fillDatabase();
const rows = [["Command", "Source", "Time", "Peak RSS", "Target"]];
for (const { name, seconds, flags = [], readsFiles } of COMMANDS) {
  if (only.length > 0 && !only.includes(name.split(" ")[0])) continue;
  if (readsFiles) rows.push(await timed(name, "file", seconds, [...flags, "--from", file]));
  rows.push(await timed(name, DATABASE, seconds, flags));
}
console.log(table(rows));
