import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { startBrowser } from "./support/browser.ts";
import { ROOT, start, tempFolder, testWith } from "./support/command.ts";
import { startModel } from "./support/model.ts";

function startDemo(env) {
  const demo = start([Deno.execPath(), "run", "-A", "scripts/demo/main.ts"], { cwd: ROOT, env });
  const stop = () => (demo.signal("SIGINT"), demo.exited);
  return { ...demo, stop, [Symbol.asyncDispose]: stop };
}

testWith(
  ["chromium"],
  "the demo stops three calls, drafts, replays, confines a job, shows the dashboard and cleans up",
  async () => {
    using home = tempFolder();
    await using demo = startDemo({ CRABTRAP_HOME: home.path, CRABTRAP_DATABASE_URL: "not for the demo" });
    const [, link, folder] = await demo.printed(/(http:\S+)\n.*deletes (.*)\.\n/, "stdout");

    assert.match(demo.output.stdout, /There is no judge[^]*51 of 51 calls/);
    assert.match(demo.output.stdout, /403 by rule[^]*403 by guard.*GitHub[^]*403 by guard.*private[^]*0 of 3 calls/i);
    assert.match(demo.output.stdout, /customers\/\{id\}[^]*crabtrap eval[^]*54 replayed/);
    assert.match(demo.output.stdout, /1 of 1 calls[^]*403 by guard[^]*0 of 5 calls[^]*5 of 5 calls/);
    await using browser = await startBrowser();
    await browser.page.goto(link);
    await browser.page.getByRole("link", { name: "invoice 700" }).click();
    await browser.page.getByText(/It read what matches/).waitFor();
    assert.deepEqual(browser.problems, []);

    assert.equal((await demo.stop()).code, 0);
    assert.deepEqual([existsSync(folder), readdirSync(home.path)], [false, []]);
  },
);

Deno.test("the demo asks a judge that is configured, and can be stopped half way", async () => {
  await using model = await startModel(() => "DENY");
  await using demo = startDemo(model.env);
  await demo.printed(/crabtrap build-policy/, "stdout");

  const { code, stdout } = await demo.stop();

  assert.equal(code, 0);
  assert.match(stdout, /mode: enforce[^]*403 by judge: scripted[^]*24 of 51 calls/);
});
