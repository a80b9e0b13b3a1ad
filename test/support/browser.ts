import { chromium } from "playwright-core";
import { findProgram, PATIENCE_MS } from "./command.ts";

/** A page in headless Chromium. `problems` gathers exceptions and console errors, CSP violations among them. */
export async function startBrowser(options = {}) {
  const browser = await chromium.launch({ executablePath: findProgram("chromium"), args: ["--disable-gpu"] });
  const context = await browser.newContext({ permissions: ["clipboard-read", "clipboard-write"], ...options });
  // A page's first call starts the embedded database, which takes long on a busy machine.
  context.setDefaultTimeout(PATIENCE_MS);
  const page = await context.newPage();
  const problems = [];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
  return { page, problems, [Symbol.asyncDispose]: () => browser.close() };
}
