/** An agent's sign-in ends with the browser calling a port of the agent's, which in a sandbox is out of its reach. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Policy } from "../policy/policy.ts";
import { Home } from "../sandbox/home.ts";

const CODEX_PORT = 1455;

/** Codex's port is fixed, so it is published until Codex has a login, unless another program has it. */
export function signInPorts({ presets, agent }: Policy, home: string): string[] {
  if (!presets.includes("codex") || existsSync(join(new Home(home, agent).kept, ".codex", "auth.json"))) return [];
  try {
    Deno.listen({ hostname: "127.0.0.1", port: CODEX_PORT }).close();
    return [`${CODEX_PORT}`];
  } catch {
    return [];
  }
}

/** Gemini CLI takes any port, but can ask for a pasted code, as Claude Code does by itself. */
export function signInVariables({ presets }: Policy): Record<string, string> {
  return presets.includes("gemini-cli") ? { NO_BROWSER: "true" } : {};
}
