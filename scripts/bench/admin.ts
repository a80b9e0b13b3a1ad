/** Times the admin API over the long log that `deno task bench:history` leaves. */
import { Command } from "commander";
import { join } from "node:path";
import { freePort, startServer } from "./processes.ts";
import { table } from "./report.ts";
import { median } from "./scenarios.ts";

const MAIN = join(import.meta.dirname!, "..", "..", "main.ts");
const RUNS = 5;

const { home, databaseUrl = "" } = new Command("deno task bench:admin")
  .requiredOption("--home <dir>", "a home folder, whose embedded database is used unless there is a server")
  .option("--database-url <url>", "a Postgres server")
  .parse(Deno.args, { from: "user" }).opts();

const [port, token] = [freePort(), crypto.randomUUID()];
const policy = join(MAIN, "..", "policies", "starter.yaml");
await using _server = await startServer(
  [
    Deno.execPath(),
    "run",
    "-A",
    MAIN,
    "serve",
    "--policy",
    policy,
    "--listen",
    "127.0.0.1:0",
    "--admin",
    `127.0.0.1:${port}`,
  ],
  { core: 0, port, env: { CRABTRAP_HOME: home, CRABTRAP_DATABASE_URL: databaseUrl, CRABTRAP_ADMIN_TOKEN: token } },
);

async function get(path: string): Promise<{ requests: { id: string }[]; next: string }> {
  const response = await fetch(`http://127.0.0.1:${port}/api/${path}`, {
    headers: { authorization: `Bearer ${token}` },
  });
  if (!response.ok) throw new Error(await response.text());
  return await response.json();
}

const { requests, next } = await get("requests?until=3d");
const PATHS = {
  "The newest requests": "requests",
  "A later page": `requests?cursor=${next}`,
  "One agent's denials": "requests?decision=deny&agent=triage",
  "A search in URLs": "requests?url=issues",
  "A search that finds nothing": "requests?url=nothing-has-this",
  "An agent that does not exist": "requests?agent=nobody",
  "One request": `requests/${requests[0].id}`,
  "The overview of a day": "stats?since=24h",
  "The overview of all": "stats",
};
const rows = [["Page", "Median ms"]];
for (const [name, path] of Object.entries(PATHS)) {
  const times = [];
  for (let run = 0; run < RUNS; run++) {
    const start = performance.now();
    await get(path);
    times.push(performance.now() - start);
  }
  rows.push([name, median(times).toFixed(0)]);
}
console.log(table(rows));
