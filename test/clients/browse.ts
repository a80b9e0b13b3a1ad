import { chromium } from "playwright-core";

const [executablePath, url] = Deno.args;
const { origin, username, password } = new URL(Deno.env.get("https_proxy"));
const browser = await chromium.launch({
  executablePath,
  proxy: { server: origin, username, password },
  args: ["--disable-gpu", "--disable-quic"],
});
const page = await browser.newPage();
page.setDefaultTimeout(120_000);
await page.goto(url);
console.log(await page.locator("output").textContent());
await browser.close();
