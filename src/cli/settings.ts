/** The settings that every command takes, each as a flag and as a variable. */
import { Option } from "commander";
import { homedir, userInfo } from "node:os";
import { join, resolve } from "node:path";

export interface Settings {
  home: string;
  databaseUrl?: string;
  llmUrl?: string;
  llmModel?: string;
  llmOptions?: string;
  judgeTimeout?: string;
  judgeLimit?: string;
  caCert?: string;
  caKey?: string;
  upstreamCa?: string;
  upstreamProxy?: string;
  upstreamBypass?: string;
  publicUrl?: string;
}

const SETTINGS: [flag: string, description: string][] = [
  ["--home <dir>", "folder of the CA, the journal and the embedded database"],
  ["--database-url <url>", "Postgres server for the audit log, in place of the embedded one"],
  ["--llm-url <url>", "the judge's OpenAI-compatible endpoint; its key is CRABTRAP_LLM_KEY"],
  ["--llm-model <name>", "the judge's model"],
  ["--llm-options <json>", 'more fields for each call to the model, such as {"temperature":0}'],
  ["--judge-timeout <seconds>", "how long a request may wait for its verdict (default: 30)"],
  ["--judge-limit <calls>", "calls to the judge a minute for each agent (default: 1000)"],
  ["--ca-cert <file>", "a CA certificate of your own, in PEM"],
  ["--ca-key <file>", "that CA's private key, in PEM"],
  ["--upstream-ca <file>", "PEM certificates to trust for origins, the judge and the database, beside the system's"],
  ["--upstream-proxy <url>", "a parent proxy to reach origins through, as http://USER:PASSWORD@host:port"],
  ["--upstream-bypass <hosts>", "names, *.names and ranges to reach without the parent, separated by commas"],
  ["--public-url <url>", "where people open the dashboard, for links in alerts and for single sign-on"],
];

export function settingOptions(): Option[] {
  return SETTINGS.map(([flag, description]) => {
    const option = new Option(flag, description);
    return option.env(`CRABTRAP_${option.name().toUpperCase().replaceAll("-", "_")}`);
  });
}

/** An empty value means unset, since that is how Compose and CI pass on a variable that is missing. */
export function withDefaults(options: Record<string, unknown>): Settings {
  const given: Partial<Settings> = Object.fromEntries(Object.entries(options).filter(([, value]) => value !== ""));
  return { ...given, home: resolve(given.home ?? defaultHome()) };
}

function defaultHome(): string {
  if (Deno.build.os === "darwin") return join(homedir(), "Library", "Application Support", "crabtrap");
  return join(Deno.env.get("XDG_DATA_HOME") || join(homedir(), ".local", "share"), "crabtrap");
}

/** The name under which a change from the command line is logged. */
export function localUser(): string {
  return Deno.env.get("SUDO_USER") || Deno.env.get("USER") || userInfo().username;
}
