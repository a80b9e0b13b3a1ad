import assert from "node:assert/strict";
import { startBrowser } from "../support/browser.ts";
import { becomes, testWith } from "../support/command.ts";
import { completion, startModel } from "../support/model.ts";
import { startOrigin } from "../support/origin.ts";
import { allowing, startProxy } from "../support/proxy.ts";

const MARKUP = "<img/src=x/onerror=alert(1)><i>words</i>";
const press = (page, name) => page.getByRole("button", { name }).click();
const open = (page, name) => page.getByRole("link", { name }).click();
const shows = (page, selector, texts) => becomes(() => page.locator(selector).allTextContents(), texts);

testWith(["chromium"], "a person watches a request arrive, filters, labels it and replays a draft", async () => {
  await using origin = await startOrigin();
  await using proxy = await startProxy({ ...allowing(origin), deny: [{ prefix: `${origin.url}/closed` }] }, {
    admin: true,
  });
  await using browser = await startBrowser();
  const { page, problems } = browser;
  await page.goto(proxy.admin.loginLink);
  await page.getByRole("heading", { name: "Jobs" }).waitFor();
  await open(page, "Overview");
  await page.getByText("No requests in this period").waitFor();
  await open(page, "Traffic");
  await page.getByText("No requests yet").waitFor();

  for (const path of ["/open", "/closed"]) await proxy.fetch(origin.url + path);
  const both = [`GET ${origin.url}/closed`, `GET ${origin.url}/open`];
  await shows(page, "tbody a", both);

  const filtered = Promise.withResolvers();
  await page.route(/api\/requests\?decision=deny/, (route) => filtered.promise.then(() => route.continue()));
  await page.getByLabel("Decision", { exact: true }).selectOption("deny");
  // Until the new list has come, the old one stays, and says that it is old.
  await shows(page, "[aria-busy] tbody a", both);
  filtered.resolve();
  await shows(page, ".paged:not([aria-busy]) tbody a", both.slice(0, 1));
  await page.unrouteAll({ behavior: "wait" });
  assert.equal(new URL(page.url()).hash, "#/traffic?decision=deny");
  await page.reload();
  await open(page, "/closed");
  await press(page, "Should allow");
  await page.getByRole("button", { name: "Should allow", pressed: true }).waitFor();
  assert.deepEqual((await proxy.admin.call("/api/requests")).json.requests.map(({ label }) => label), ["allow", null]);
  await press(page, "Copy as a rule");
  await page.getByText("Copied").waitFor();
  const rule = await page.evaluate(() => navigator.clipboard.readText());

  await open(page, "Policies");
  await page.getByRole("heading", { name: "Rules" }).waitFor();
  await shows(page, "td.number", ["1", "1"]);
  await open(page, "Try a change");
  await page.getByLabel("Draft").fill(`private: [localhost]\nallow:\n${rule}`);
  await press(page, "Run eval");
  await page.getByText("The draft agrees with 1 of 1 labels.").waitFor();
  await page.getByLabel("Agreement").selectOption("");
  await shows(page, ".paged tbody a", both.toReversed());
  await page.keyboard.press("/");
  await page.keyboard.type("open\n");
  await shows(page, ".paged .badge", ["allow", "deny"]);
  assert.deepEqual(problems, []);
});

testWith(["chromium"], "markup in a URL, a header, a body and a reason stays text, and fits a phone", async () => {
  await using origin = await startOrigin();
  await using model = await startModel(() => completion(JSON.stringify({ reason: MARKUP, decision: "DENY" })));
  await using proxy = await startProxy({ instructions: "Be good.", private: ["localhost"] }, {
    admin: true,
    env: model.env,
  });
  await using browser = await startBrowser({ viewport: { width: 390, height: 800 } });
  const { page, problems } = browser;
  using client = await proxy.tunnel(origin);
  const body = `${MARKUP}\u202e`;
  const fields = `Host: ${origin.authority}\r\nX-Note: ${MARKUP}\r\nContent-Length: ${Buffer.byteLength(body)}`;
  await client.send(Buffer.from(`POST /?q=${MARKUP} HTTP/1.1\r\n${fields}\r\n\r\n${body}`));
  assert.equal((await client.head()).status, 403);
  const [{ id, url, reason }] = (await proxy.admin.call("/api/requests")).json.requests;
  assert.deepEqual([url.endsWith(MARKUP), reason], [true, MARKUP]);
  await page.goto(proxy.admin.loginLink);

  for (
    const [path, title, text] of [["overview", "Overview", reason], ["traffic", "Traffic", url], [
      `requests/${id}`,
      "Request",
      `${MARKUP}\\u{202e}`,
    ]]
  ) {
    await page.goto(`${proxy.admin.url}/#/${path}`);
    await page.getByRole("heading", { name: title, exact: true }).waitFor();
    await page.locator("main", { hasText: text }).waitFor();
    assert.equal(await page.locator("main img, main i").count(), 0, path);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
  }
  assert.deepEqual(problems, []);
});

testWith(["chromium"], "a token logs in, errors are shown, and logging out ends the session", async () => {
  await using proxy = await startProxy({ mode: "observe" }, { admin: true });
  await using browser = await startBrowser();
  const { page } = browser;
  await page.goto(`${proxy.admin.url}/#/evals`);
  await page.getByLabel("Token").fill("wrong");
  await press(page, "Log in");
  await page.getByRole("alert").getByText("not valid").waitFor();
  await page.getByLabel("Token").fill(proxy.admin.token);
  await press(page, "Log in");

  await page.getByLabel("Draft").fill("alow: []");
  await press(page, "Run eval");
  await page.getByRole("alert").getByText("alow").waitFor();
  assert.equal(await page.getByLabel("Draft").inputValue(), "alow: []");

  await press(page, "Log out");
  await page.getByLabel("Token").waitFor();
  assert.equal(await page.evaluate(async () => (await fetch("/api/me")).status), 401);
});

testWith(["chromium"], "a held request is approved from the page, and a justification stays text", async () => {
  await using origin = await startOrigin();
  const policy = { private: [origin.authority], ask: [{ prefix: `${origin.url}/refunds` }] };
  await using proxy = await startProxy(policy, { admin: true });
  await using browser = await startBrowser();
  const { page, problems } = browser;
  const post = (url, body) => proxy.fetch(url, { method: "POST", body });
  await page.goto(proxy.admin.loginLink);
  await open(page, "Approvals");
  await page.getByText("No request is waiting").waitFor();

  const { request_id, appeal } = (await post(`${origin.url}/upload`, "notes")).json;
  await post(appeal.match(/http:\S+/)[0], JSON.stringify({ request_id, justification: MARKUP }));
  const body = `amount=5 ${"words ".repeat(20_000)}`;
  const held = post(`${origin.url}/refunds`, body);
  await page.getByRole("link", { name: /Approvals\s*2/ }).waitFor();
  await page.getByText(MARKUP).waitFor();
  await press(page, /more characters/);
  await becomes(async () => (await page.locator("main").textContent()).includes(body), true);
  assert.deepEqual([await page.locator("main img, main i").count(), origin.requests], [0, []]);

  await press(page.locator(".approval", { hasText: "amount=5" }), "Approve");
  assert.deepEqual([(await held).status, String(origin.requests[0].body)], [200, body]);
  await page.getByRole("link", { name: /Approvals\s*1/ }).waitFor();
  assert.deepEqual(problems, []);
});
