import { startAdmin } from "../app/admin.ts";
import { takeOrders } from "../app/control.ts";
import { outliveErrors } from "../app/faults.ts";
import { shrinkWhenIdle } from "../app/idle.ts";
import { watchMemory } from "../app/pressure.ts";
import { lowerRuntimeThreads } from "../app/priority.ts";
import { type RunningProxy, startProxy } from "../app/proxy.ts";
import type { Settings } from "../app/settings.ts";
import { type AuditRecord, LISTED } from "../audit/record.ts";
import { UserError } from "../errors.ts";
import type { RecordSink } from "../pipeline/services.ts";
import type { Policy } from "../policy/policy.ts";
import { readAuthority, spellAuthority } from "../request/url.ts";
import { counted } from "../text.ts";
import { parseRetention } from "../traffic/filter.ts";
import { decisionLine, droppedLines, flushOutput, jsonLine, notice, printOrDrop, reportDropped } from "./output.ts";

const GRACE_MS = 20_000;
/** With the last flush, under the 30 s that Kubernetes waits before it kills. */
const DEADLINE_MS = 27_000;

interface Options extends Settings {
  policy: string[];
  listen: string;
  admin: string;
  retain?: string;
  format?: "text" | "json";
}

export default async function serve(options: Options): Promise<void> {
  const listen = readListenAddress(options.listen, "--listen");
  const adminListen = options.admin === "off" ? undefined : readListenAddress(options.admin, "--admin");
  // Before the port opens, since by default each of these signals kills the process.
  const started = Promise.withResolvers<RunningProxy>();
  Deno.addSignalListener("SIGHUP", () => started.promise.then(reload));
  const stopping = nextStopSignal();
  stopping.then(() => setTimeout(giveUp, DEADLINE_MS));

  const proxy = await startProxy(options, {
    loadPolicies: (load) => load(options.policy),
    listen,
    notice,
    sinks: printers(options.format),
    retainMs: options.retain === undefined ? undefined : parseRetention(options.retain),
  });
  const { services } = proxy.server;
  outliveErrors(services.warn);
  shrinkWhenIdle();
  lowerRuntimeThreads();
  watchMemory(services.warn);
  started.resolve(proxy);
  using _orders = takeOrders(options.home, proxy);
  await using admin = adminListen && await startAdmin(options, adminListen, proxy, droppedLines);
  await proxy.startAlerts(admin && new URL(admin.link).origin);

  for (const policy of services.agents.policies) notice(describe(policy, proxy.judge?.model.name));
  if (admin) notice(`Dashboard: ${admin.link} (this link logs in once)`);
  notice(
    `Listening on http://${spellAuthority(listen.host, proxy.port)}; clients must trust ${proxy.authority.certPath}`,
  );

  setInterval(reportDropped, 60_000);
  await stopping;
  notice("Stopping once the requests under way have finished. A second signal cuts them off.");
  nextStopSignal().then(() => proxy.server.cut());
  await proxy.stop(GRACE_MS);
}

async function reload(proxy: RunningProxy): Promise<void> {
  try {
    await proxy.reload();
    proxy.logReload("SIGHUP");
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    notice(`${error.message}\nNothing was reloaded; the earlier policies stay in force.`);
  }
}

async function giveUp(): Promise<void> {
  notice("Stopping has taken too long. Records that are not loaded wait in the journal.");
  await flushOutput();
  Deno.exit(0);
}

export function readListenAddress(text: string, flag: string): { host: string; port: number } {
  const [, name, digits] = /^(?:(.*):)?(\d{1,5})$/.exec(text) ?? [];
  const host = readAuthority(name || "127.0.0.1")?.host;
  if (!host || !(Number(digits) <= 65535)) {
    throw new UserError(`${flag} takes host:port, such as 127.0.0.1:8080, not "${text}".`);
  }
  return { host, port: Number(digits) };
}

function printers(format = Deno.stdout.isTerminal() ? "text" : undefined): RecordSink[] {
  if (format === "text") return [(record) => printOrDrop(decisionLine(record))];
  if (format !== "json") return [];
  return [
    (record: Partial<AuditRecord>) =>
      printOrDrop(jsonLine(Object.fromEntries(LISTED.map((name) => [name, record[name]])))),
  ];
}

function describe({ agent, rules, mode, instructions }: Policy, model?: string): string {
  const rest = mode === "observe"
    ? "forwarded unjudged (observe mode)"
    : !instructions
    ? "denied (it has no instructions)"
    : model
    ? `judged by ${model}`
    : "denied (for a judge, set CRABTRAP_LLM_KEY or --llm-url)";
  return `Agent ${agent}: ${counted(rules.all.length, "rule")}; other requests are ${rest}.`;
}

export function nextStopSignal(): Promise<void> {
  return new Promise((resolve) => {
    for (const signal of ["SIGTERM", "SIGINT"] as const) Deno.addSignalListener(signal, resolve);
  });
}
