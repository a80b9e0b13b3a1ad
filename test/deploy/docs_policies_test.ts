import { ok, strictEqual as equal } from "node:assert";
import { join } from "node:path";
import { parse } from "yaml";
import { crabtrap, ROOT, tempFolder } from "../support/command.ts";

const POLICY_KEYS = ["agent", "instructions", "allow", "ask", "deny", "secrets", "passthrough", "private"];

Deno.test("every policy in the manual passes check", async (t) => {
  using folder = tempFolder();
  let count = 0;
  for (const { name } of Deno.readDirSync(join(ROOT, "docs"))) {
    if (!name.endsWith(".md")) continue;
    for (const [, text] of Deno.readTextFileSync(join(ROOT, "docs", name)).matchAll(/^```ya?ml\n(.*?)^```/gms)) {
      const policy = parse(text);
      if (!POLICY_KEYS.some((key) => policy?.[key])) continue;
      await t.step(`${name}: ${text.split("\n")[0]}`, async () => {
        const env = Object.fromEntries(Object.keys(policy.secrets ?? {}).map((key) => [key, crypto.randomUUID()]));
        const { code, stdout, stderr } = await crabtrap(["check", "--policy", folder.write("a.yaml", text)], { env });
        equal(code, 0, stdout + stderr);
      });
      count++;
    }
  }
  ok(count > 0);
});
