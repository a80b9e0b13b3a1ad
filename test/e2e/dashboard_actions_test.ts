import assert from "node:assert/strict";
import { tokenHash } from "../../src/policy/tokens.ts";
import { becomes, eventually, tempFolder } from "../support/command.ts";
import { openDashboard, testInBrowser } from "../support/dashboard.ts";
import { startModel } from "../support/model.ts";
import { freePort } from "../support/ports.ts";
import { startProxy } from "../support/proxy.ts";

testInBrowser("a denial is mended with one press, and an approval says what came of it", async (place) => {
  await using lab = await openDashboard((url) => ({ ask: [{ prefix: `${url}/refunds` }] }), place);
  const { proxy, page, get, post, visit, button } = lab;

  const { request_id } = (await get("/manual")).json;
  await visit(`requests/${request_id.slice(-8)}`);
  await button("Should allow").dblclick();
  await page.getByRole("button", { name: "Should allow", pressed: true }).waitFor();
  await page.getByText(/policies\/agent\.yaml/).waitFor();
  await button("Apply").dblclick();
  await page.getByText("in force now").waitFor();
  assert.deepEqual([(await get("/manual")).status, (await get("/other")).status], [200, 403]);

  await visit("approvals");
  const body = `{"note":"${"word ".repeat(5000)}","amount":5,"amount":99999999999999999999}`;
  const leaving = new AbortController();
  const left = post("/refunds", body, { signal: leaving.signal }).catch(() => {});
  await page.getByText('"amount": 5,\n  "amount": 99999999999999999999').waitFor();
  assert.ok((await page.locator(".approval .body").boundingBox()).height < 300);
  leaving.abort();
  await Promise.all([left, proxy.decisions(4)]);
  await button("Approve").dblclick();
  await page.getByText(/Nothing has been sent yet: the agent must try again by \d/).waitFor();
  assert.equal((await post("/refunds", body)).status, 200);
  await page.getByText("The request was let through").waitFor();

  const twins = [post("/refunds", "twin"), post("/refunds", "twin")];
  for (const done of [2, 3]) {
    await button("Approve").click();
    await becomes(() => page.getByText("The request was let through").count(), done);
  }
  assert.deepEqual((await Promise.all(twins)).map(({ status }) => status), [200, 200]);
  assert.deepEqual([await page.getByRole("alert").textContent(), lab.problems], ["", []]);

  const token = (await proxy.command(["user", "add", "vi", "--role", "viewer"])).stdout.trim();
  await button("Log out").click();
  await page.getByLabel("Token").waitFor();
  await page.goto(proxy.admin.loginLink);
  await page.getByText("That link has been used").waitFor();
  await page.getByLabel("Token").fill(token);
  await button("Log in").click();
  await page.getByRole("heading", { name: place.databaseUrl ? "Overview" : "Jobs" }).waitFor();
  await visit(`requests/${request_id}`);
  await page.getByText("Only a reviewer can label it").waitFor();
});

testInBrowser("a job's timeline folds what is routine, and Stop and Reset act on it", async (place) => {
  await using lab = await openDashboard((url) => ({
    allow: [{ prefix: url }],
    tokens: [tokenHash("standing")],
    confine: [{ after: [{ prefix: `${url}/customers` }], only: [{ prefix: `${url}/tickets` }] }],
  }), place);
  const { origin, proxy, page, visit, button, listed } = lab;
  const { token } =
    (await proxy.admin.call("/api/jobs", { method: "POST", body: { agent: "agent", task: "Answer ticket 7" } })).json;
  const call = async (path, method = "GET") =>
    (await proxy.fetch(origin.url + path, { method, login: `agent:${token}` })).json?.code;
  for (
    const path of ["/docs/1", "/docs/2", "/docs/3", "/customers/7", "/tickets/7", "/tickets/8", "/paste", "/paste"]
  ) await call(path);

  await visit("jobs");
  await page.getByRole("link", { name: "Answer ticket 7" }).click();
  await page.getByRole("link", { name: "×2" }).waitFor();
  const kinds = () => page.locator(".timeline li").evaluateAll((all) => all.map(({ dataset }) => dataset.kind));
  await becomes(kinds, ["routine", "confinement", "routine", "denial"]);
  await page.getByRole("link", { name: "3 routine requests" }).click();
  await listed(3);
  await page.goBack();

  await button("Stop").click();
  await eventually(async () => await call("/tickets/7") === "stopped");
  await page.locator(".heading").getByText("stopped").waitFor();
  await button("Reset").click();
  await eventually(async () => await call("/paste") === undefined);
  await page.locator(".heading").getByText("open").waitFor();
  await page.locator(".timeline li").nth(5).waitFor();
  assert.equal(await page.locator(".timeline li[data-kind=confinement]").count(), 1);
  assert.deepEqual(lab.problems, []);
});

testInBrowser(
  "an eval says what it replayed, starts once, and ends when it is cancelled or its proxy stops",
  async (place) => {
    await using model = await startModel(() => undefined);
    using folder = tempFolder();
    const options = {
      home: place.home,
      // The model never answers, and the run must go on until it is ended.
      env: { ...place.env, ...model.env, CRABTRAP_JUDGE_TIMEOUT: "600" },
      args: ["--admin", `127.0.0.1:${freePort()}`],
    };
    await using lab = await openDashboard((url) => ({ allow: [{ prefix: url }] }), options);
    const { proxy, policy, page, get, visit, button } = lab;
    await get("/a");

    const draft = folder.write("agent.yaml", { private: ["localhost"] });
    await proxy.command(["eval", "--draft", draft, "--original", "deny", "--agreement", "changed"]);
    await visit("evals/1");
    await page.getByText(/Requests of agent.*original decision was deny, only those that change/).waitFor();
    await page.getByText("This run is of a slice").waitFor();

    await visit("evals");
    await page.getByLabel("Draft").fill("private: [localhost]\ninstructions: Be good.");
    await button("Run eval").dblclick();
    await button("Cancel").waitFor();
    await page.context().setOffline(true);
    await page.getByText("Cannot reach crabtrap").waitFor();
    await page.context().setOffline(false);
    await page.getByText("Cannot reach crabtrap").waitFor({ state: "detached" });
    await button("Cancel").click();
    await page.getByText("it was cancelled").waitFor();
    assert.equal((await proxy.admin.call("/api/evals")).json.runs.length, 2);

    await page.goBack();
    assert.match(await page.getByLabel("Draft").inputValue(), /Be good/);
    await button("Run eval").click();
    await button("Cancel").waitFor();
    await proxy.stop();
    await using _next = await startProxy({ ...policy, agent: "renamed" }, { ...options, admin: true });

    await page.locator(".heading").getByText("stopped").waitFor();

    // Like an agent under `run`, the first one is known only from the log.
    await visit("traffic");
    await page.getByLabel("Agent").selectOption("agent");
  },
);
