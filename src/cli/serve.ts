import { startAdmin } from "../app/admin.ts";
import { startProxy } from "../app/proxy.ts";
import type { Settings } from "../app/settings.ts";
import { type AuditRecord, LISTED } from "../audit/record.ts";
import { UserError } from "../errors.ts";
import type { RecordSink } from "../pipeline/services.ts";
import { loadPolicies, type Policy } from "../policy/policy.ts";
import { readAuthority, spellAuthority } from "../request/url.ts";
import { counted } from "../text.ts";
import { parseRetention } from "../traffic/filter.ts";
import { decisionLine, jsonLine, notice, print } from "./output.ts";

/** Under the 30 s that Kubernetes waits before it kills. */
const GRACE_MS = 20_000;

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
  const proxy = await startProxy(options, {
    loadPolicies: () => loadPolicies(options.policy),
    listen,
    notice,
    sinks: printers(options.format),
    retainMs: options.retain === undefined ? undefined : parseRetention(options.retain),
  });
  const { services } = proxy.server;
  await using admin = adminListen && await startAdmin(options, adminListen, proxy);

  await proxy.startAlerts(admin && new URL(admin.link).origin);

  Deno.addSignalListener("SIGHUP", () => {
    try {
      proxy.reload();
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      notice(`${error.message}\nNothing was reloaded; the earlier policies stay in force.`);
    }
  });
  const stopping = nextStopSignal();

  for (const policy of services.agents.policies) notice(describe(policy, proxy.judge?.model.name));
  if (admin) notice(`Dashboard: ${admin.link} (this link logs in once)`);
  notice(
    `Listening on http://${spellAuthority(listen.host, proxy.port)}; clients must trust ${proxy.authority.certPath}`,
  );

  await stopping;
  notice("Stopping once the requests under way have finished. A second signal cuts them off.");
  nextStopSignal().then(() => proxy.server.cut());
  await proxy.stop(GRACE_MS);
}

function readListenAddress(text: string, flag: string): { host: string; port: number } {
  const [, name, digits] = /^(?:(.*):)?(\d{1,5})$/.exec(text) ?? [];
  const host = readAuthority(name || "127.0.0.1")?.host;
  if (!host || !(Number(digits) <= 65535)) {
    throw new UserError(`${flag} takes host:port, such as 127.0.0.1:8080, not "${text}".`);
  }
  return { host, port: Number(digits) };
}

function printers(format = Deno.stdout.isTerminal() ? "text" : undefined): RecordSink[] {
  if (format === "text") return [(record) => print(decisionLine(record))];
  if (format !== "json") return [];
  return [
    (record: Partial<AuditRecord>) => print(jsonLine(Object.fromEntries(LISTED.map((name) => [name, record[name]])))),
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

function nextStopSignal(): Promise<void> {
  return new Promise((resolve) => {
    for (const signal of ["SIGTERM", "SIGINT"] as const) Deno.addSignalListener(signal, resolve);
  });
}
