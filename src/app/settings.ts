/** The settings that every command takes. */
import { homedir } from "node:os";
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
  otlpEndpoint?: string;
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
