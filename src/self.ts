/** How crabtrap starts more of itself. */
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

/** main.ts, or what the bundle made of it. From source a test may be the main module, and a Worker has none. */
export const entry = (): string =>
  import.meta.url.endsWith("/src/self.ts")
    ? new URL("../main.ts", import.meta.url).href
    : Deno.mainModule ?? location.href;

/** The command that starts crabtrap again, with no network: as a compiled binary, from a bundle or from source. */
export function selfCommand(): string[] {
  if (Deno.build.standalone) return [Deno.execPath()];
  const main = fileURLToPath(entry());
  const config = main.endsWith(".ts") ? ["--config", join(dirname(main), "deno.json")] : ["--no-config"];
  return [Deno.execPath(), "run", "-A", "--cached-only", ...config, main];
}
