/** Codex's own sandbox needs a mount namespace, so where the command may make none, Codex is set to rely on ours. */
import type { Policy } from "../policy/policy.ts";
import type { Home } from "./home.ts";

/** Its program or package, which a launcher such as `npx` may come before. */
const CODEX = /(?:^|\/)codex(?:@[^/]*)?$/;
const OURS = "sandbox_mode = \"danger-full-access\" # crabtrap's sandbox stands in for Codex's own\n";
/** A mode that the user chose is kept. Codex then runs no command, which is safer than one with more rights. */
const CHOSEN = /^[ \t]*(?:sandbox_mode|default_permissions)\b/m;

export function setCodexSandbox(home: Home, { presets, sandbox }: Policy, command: string[]): void {
  if (!presets.includes("codex") && !command.some((word) => CODEX.test(word))) return;
  home.edit(".codex/config.toml", (text) => {
    const rest = text.replace(OURS, "");
    const [topLevel] = rest.split(/^[ \t]*\[/m, 1);
    return sandbox.nested || CHOSEN.test(topLevel) ? rest : OURS + rest;
  });
}
