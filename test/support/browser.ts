import { chromium } from "playwright-core";
import { findProgram } from "./command.ts";

/** A page in headless Chromium. `problems` gathers exceptions and console errors, CSP violations among them. */
export async function startBrowser(options = {}) {
  const browser = await chromium.launch({ executablePath: findProgram("chromium"), args: ["--disable-gpu"] });
  const context = await browser.newContext({ permissions: ["clipboard-read", "clipboard-write"], ...options });
  const page = await context.newPage();
  const problems = [];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
  return { page, problems, [Symbol.asyncDispose]: () => browser.close() };
}
