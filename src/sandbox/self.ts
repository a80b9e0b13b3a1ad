import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { isWithin } from "./paths.ts";

/** The command that starts crabtrap again, with no network: as a compiled binary, from a bundle or from source. */
export function selfCommand(): string[] {
  if (Deno.build.standalone) return [Deno.execPath()];
  const main = fileURLToPath(Deno.mainModule);
  const config = main.endsWith(".ts") ? ["--config", join(dirname(main), "deno.json")] : ["--no-config"];
  return [Deno.execPath(), "run", "-A", "--cached-only", ...config, main];
}

/** The installed command's folder, which may lie in the project. The running proxy loads more of its code from there. */
export function ownCode(): string | undefined {
  const main = fileURLToPath(Deno.mainModule);
  return main.endsWith(".js") && !isWithin(Deno.cwd(), dirname(main)) ? dirname(main) : undefined;
}
