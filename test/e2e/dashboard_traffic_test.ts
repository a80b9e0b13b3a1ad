import assert from "node:assert/strict";
import { head } from "../support/client.ts";
import { becomes } from "../support/command.ts";
import { openDashboard, testInBrowser } from "../support/dashboard.ts";

const KEY = `ghp_${"Zq8Lm2Xv9Tb4Nc7Rd1Wf5Hg3Jk6Ps0YaUe7B"}`;
const JSON_TYPE = { headers: { "content-type": "application/json" } };

testInBrowser(
  "Traffic's rows update, hold still, show held requests, and are found by what a person pastes",
  async (place) => {
    const slow = Promise.withResolvers();
    await using lab = await openDashboard((url) => ({
      allow: [{ name: "the open part", prefix: `${url}/open` }, {
        name: "once only",
        prefix: `${url}/once`,
        limit: "1/day",
      }],
      ask: [{ prefix: `${url}/refunds` }],
    }), {
      ...place,
      respond: (request, response) =>
        request.url.endsWith("slow") ? slow.promise.then(() => response.writeHead(201).end()) : response.end(),
    });
    const { origin, proxy, page, get, post, visit, row, button, listed } = lab;
    const search = page.getByRole("searchbox");

    await visit("traffic");
    await page.getByText("live", { exact: true }).waitFor();
    using client = await proxy.tunnel(origin);
    await client.send(
      `${head("POST /open/upload", `Host: ${origin.authority}`, "Transfer-Encoding: chunked")}2\r\nhi\r\n`,
    );
    const running = get("/open/slow").catch(() => {});
    await search.fill("half typed");
    await row("/open/upload").getByText("allow").waitFor();
    await row("/open/slow").waitFor();
    const denials = await page.context().newPage();
    await denials.goto(`${proxy.admin.url}/#/traffic?decision=deny`);
    await denials.getByText("No request matches").waitFor();
    await client.send(`${(KEY.length + 2).toString(16)}\r\n ${KEY} \r\n0\r\n\r\n`);
    slow.resolve();
    await running;
    await row("/open/upload").getByText("deny").waitFor();
    await row("/open/slow").getByText("201", { exact: true }).waitFor();
    await denials.getByRole("link", { name: "/open/upload" }).waitFor();
    await denials.close();
    assert.equal(await search.inputValue(), "half typed");
    assert.match(await row("/open/upload").locator(".why").textContent(), /credential/);

    await row("/open/slow").hover();
    for (const _ of [1, 2]) await get("/once");
    await button("Show 2 newer").waitFor();
    await listed(2);
    await page.mouse.move(0, 0);
    const limited = row("/once").filter({ has: page.getByText("429", { exact: true }) });
    assert.match(await limited.locator(".why").textContent(), /over the limit/);

    await get("/open/My%20Report/caf%C3%A9");
    const call = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "close_ticket" } };
    const { request_id } = (await post("/mcp", JSON.stringify(call), JSON_TYPE)).json;
    const shown = await row("close_ticket").innerText();
    await button("Pause").click();
    for (
      const [text, found] of [
        [request_id, "/mcp"],
        ["My Report", "Report"],
        [shown, "/mcp"],
        ["CAFÉ", "Report"],
        ["close_ticket", "/mcp"],
        ["/open/slow", "/open/slow"],
        [`(${request_id.slice(-8)}):`, "/mcp"],
      ]
    ) {
      await search.fill(text.replaceAll("\n", " "));
      await search.press("Enter");
      await row(found).waitFor();
      await listed(1);
    }
    await button("Resume").click();

    await visit("traffic");
    const held = post("/refunds", "amount=5");
    await page.getByRole("link", { name: "1 waiting for a person" }).click();
    await row("/refunds").getByRole("link").click();
    await page.waitForFunction(() => document.title.startsWith("(1)"));
    await button("Reject").click();
    assert.equal((await held).json.code, "rejected");
    assert.deepEqual(lab.problems, []);
  },
);

testInBrowser("every number opens the requests that it counts, and Back returns to the same place", async (place) => {
  await using lab = await openDashboard((url) => ({
    deny: [{ name: "files", prefix: `${url}/files/secret` }],
    allow: [{ name: "files", prefix: `${url}/files` }],
  }), {
    ...place,
    respond: (request, response) => response.writeHead(request.url.endsWith("broken") ? 500 : 200).end(),
  });
  const { origin, proxy, policy, page, get, post, visit, row, button, listed } = lab;
  for (let i = 0; i < 9; i++) await post("/notes", `key ${KEY}`);
  await post("/notes", "plain");
  const midway = new Date().toISOString();
  for (const path of ["secret", "secret", "broken", "broken", "broken", "1", "2"]) await get(`/files/${path}`);

  async function followEveryNumber(path) {
    await visit(path);
    // A page shows the numbers that it last had while it loads new ones.
    await page.reload();
    const numbers = page.locator("main a[href^='#/traffic']", { hasText: /^\d+$/ }).or(page.locator(".plot a"));
    await numbers.first().waitFor();
    const links = await numbers.evaluateAll((all) =>
      all.map((a) => [a.hash, Number(a.textContent || a.title.match(/: (\d+)/)[1])])
    );
    for (const [hash, count] of links) {
      const { requests } = (await proxy.admin.call(hash.replace("#/traffic", "/api/requests"))).json;
      assert.equal(requests.length, count, hash);
    }
    return links.map(([, count]) => count);
  }
  assert.ok((await followEveryNumber("overview?since=24h")).length > 12);
  const denials = page.locator(".card", { hasText: "Top denials" }).locator("td.number");
  assert.deepEqual(await denials.allTextContents(), ["9", "2", "1"]);
  // A period that begins within a bar counts, and opens, only its part of that bar.
  assert.ok(!(await followEveryNumber(`overview?since=${midway}`)).includes(17));
  await page.locator(".plot a").first().focus();
  const counted = Number((await page.locator(".plot a").first().getAttribute("title")).match(/: (\d+)/)[1]);
  await page.keyboard.press("Enter");
  await listed(counted);

  assert.deepEqual(await followEveryNumber("policies"), [2, 5]);
  await proxy.reload({ ...policy, allow: [...policy.allow, { name: "fresh", prefix: `${origin.url}/fresh` }] });
  for (const _ of [1, 2]) await get("/fresh");
  await button("Reload from disk").click();
  await row("fresh").getByRole("link", { name: "2" }).waitFor();

  for (let i = 0; i < 60; i++) await get(`/files/page${i}`);
  await visit("traffic");
  await listed(50);
  await button("Show more").press("Enter");
  await listed(79);
  await page.waitForFunction(() => document.activeElement.closest("tr")?.rowIndex === 51);
  await row("/files/page3").last().getByRole("link").scrollIntoViewIfNeeded();
  const top = await page.evaluate(() => scrollY);
  await row("/files/page3").last().getByRole("link").click();
  await page.getByRole("heading", { name: "Request", exact: true }).waitFor();
  await page.goBack();
  await listed(79);
  assert.ok(top > 0);
  await becomes(() => page.evaluate(() => scrollY), top);
  assert.deepEqual(lab.problems, []);
});
