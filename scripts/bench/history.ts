/** Times the commands that read history, on generated traffic. Usage: bench:history [--records N] [--database-url URL] */
import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { Journal } from "../../src/audit/journal.ts";
import { openAuditReader } from "../../src/audit/reader.ts";
import { journalFolder } from "../../src/db/location.ts";
import { generateTraffic } from "./history/traffic.ts";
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
const file = join(options.folder, "traffic.jsonl");
const draft = join(options.folder, "draft.yaml");
const home = join(options.folder, "home");
const location = { home, databaseUrl: options["database-url"] };
const MAIN = join(import.meta.dirname!, "..", "..", "main.ts");
const MAX_MB = 500;

const HOSTS = ["api.github.com", "api.anthropic.com", "mcp.example.com"];
const COMMANDS: [seconds: number, args: string[]][] = [
  [5, ["stats"]],
  [30, ["build-policy", "--agent", "triage"]],
  [30, ["eval", "--agent", "triage", "--draft", draft, "--fail-on", "errors"]],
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
  for (const record of generateTraffic(records)) {
    const { id, status, duration_ms, bytes_sent = 0, bytes_received = 0 } = record;
    journal.begin(record);
    journal.finish(id, { status, duration_ms: duration_ms!, bytes_sent, bytes_received });
  }
  await journal.close();
  const start = performance.now();
  await reader.load();
  console.error(`Loaded in ${((performance.now() - start) / 1000).toFixed(1)} s.`);
}

async function timed(source: string, target: number, args: string[]): Promise<string[]> {
  // An empty environment names no model, so that none is called.
  const kept = Object.entries(Deno.env.toObject()).filter(([name]) => ["HOME", "PATH", "DENO_DIR"].includes(name));
  const { success, stderr } = await new Deno.Command(findProgram("time"), {
    args: ["-f", "%e %M", Deno.execPath(), "run", "-A", MAIN, ...args],
    clearEnv: true,
    env: { ...Object.fromEntries(kept), CRABTRAP_HOME: home, CRABTRAP_DATABASE_URL: location.databaseUrl ?? "" },
    stdout: "null",
  }).output();
  const lines = new TextDecoder().decode(stderr).trim().split("\n");
  const [seconds, kilobytes] = lines.at(-1)!.split(" ").map(Number);
  const megabytes = Math.round(kilobytes / 1024);
  // The embedded database runs inside the command, and the bound on memory is beside the database.
  const met = seconds <= target && (megabytes < MAX_MB || source === "embedded");
  return [
    args[0],
    source,
    `${seconds} s`,
    `${megabytes} MB`,
    success ? `${target} s: ${met ? "met" : "missed"}` : `failed: ${lines[0]}`,
  ];
}

Deno.mkdirSync(options.folder, { recursive: true });
writeFileSync(draft, JSON.stringify({ agent: "triage", allow: HOSTS.map((host) => ({ prefix: `https://${host}/` })) }));
writeFile();
await fillDatabase();
const rows = [["Command", "Source", "Time", "Peak RSS", "Target"]];
for (const [target, args] of COMMANDS.filter(([, [name]]) => only.length === 0 || only.includes(name))) {
  rows.push(await timed("file", target, [...args, "--from", file]));
  rows.push(await timed(location.databaseUrl ? "server" : "embedded", target, args));
}
if (only.length === 0 || only.includes("audit")) {
  rows.push(await timed(location.databaseUrl ? "server" : "embedded", 30, ["audit", "verify"]));
}
console.log(table(rows));
