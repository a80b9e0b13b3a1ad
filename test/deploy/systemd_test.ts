import { deepStrictEqual as deepEqual, strictEqual as equal } from "node:assert";
import { run, tempFolder, testWith } from "../support/command.ts";
import { deployed, machine } from "./machine.ts";

const unit = deployed("crabtrap.service");
const setting = (name) => unit.match(new RegExp(`^${name}=(.*)`, "m"))[1];

testWith(["systemd-analyze"], "systemd finds no fault in the unit", async () => {
  using folder = tempFolder();
  // It checks that the program exists.
  const file = folder.write("crabtrap.service", unit.replace("/usr/local/bin/crabtrap", Deno.execPath()));
  const { code, stderr } = await run(["systemd-analyze", "verify", "--recursive-errors=no", file]);
  deepEqual({ code, stderr }, { code: 0, stderr: "" });
});

Deno.test("the unit's commands start, reload and stop the proxy", async () => {
  using root = await machine();
  const env = Object.fromEntries([setting("Environment").split("=")]);
  await using proxy = await root.serve(setting("ExecStart").split(" "), env);
  equal(await proxy.status("/readyz"), 200);
  await run(["sh", "-c", setting("ExecReload")], { env: { MAINPID: String(proxy.pid) } });
  await proxy.printed(/reloaded/i);
  await proxy.checkLogin();
  await proxy.checkStop();
});
