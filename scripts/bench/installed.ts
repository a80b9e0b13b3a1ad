/** The command as users have it, which starts sooner than the sources and holds less memory. */
import { join } from "node:path";
import { lazily } from "../../src/lazily.ts";
import { outputOf } from "./processes.ts";

/** Installs it in a temporary folder, once for each benchmark. */
export const installed: () => Promise<string> = lazily(async () => {
  const root = Deno.makeTempDirSync({ prefix: "crabtrap-bench-" });
  addEventListener("unload", () => Deno.removeSync(root, { recursive: true }));
  await outputOf([Deno.execPath(), "task", "install"], { cwd: import.meta.dirname, env: { DENO_INSTALL_ROOT: root } });
  return join(root, "bin", "crabtrap");
});
