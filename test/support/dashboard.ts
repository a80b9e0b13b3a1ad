import { startBrowser } from "./browser.ts";
import { becomes, findProgram } from "./command.ts";
import { startOrigin } from "./origin.ts";
import { testOnBoth } from "./postgres.ts";
import { startProxy } from "./proxy.ts";

/** A browser test, on the embedded database and on a server. */
export function testInBrowser(name, body) {
  if (findProgram("chromium") || Deno.env.get("CI") === "true") testOnBoth(name, body);
  else Deno.test.ignore(`${name} (needs chromium)`, () => {});
}

/** An origin, a proxy with the policy that `policyFor(origin.url)` gives, and a browser that is logged in to it. */
export async function openDashboard(policyFor, { respond = undefined, viewport = undefined, ...options } = {}) {
  await using stack = new AsyncDisposableStack();
  const origin = stack.use(await startOrigin({ respond }));
  const policy = { private: ["localhost"], ...policyFor(origin.url) };
  const [proxy, { page, problems }] = await Promise.all(
    [startProxy(policy, { ...options, admin: true }), startBrowser({ viewport })].map(async (it) =>
      stack.use(await it)
    ),
  );
  await page.goto(proxy.admin.loginLink);
  const opened = stack.move();
  return {
    origin,
    proxy,
    policy,
    page,
    problems,
    get: (path) => proxy.fetch(origin.url + path),
    post: (path, body, init = {}) => proxy.fetch(origin.url + path, { method: "POST", body, ...init }),
    visit: (path) => page.goto(`${proxy.admin.url}/#/${path}`),
    button: (name) => page.getByRole("button", { name, exact: true }),
    row: (text) => page.locator("tbody tr", { hasText: text }),
    /** Waits until the list on the page has loaded, and has this many rows. */
    listed: (count) => becomes(() => page.locator(".paged:not([aria-busy]) tbody tr").count(), count),
    [Symbol.asyncDispose]: () => opened.disposeAsync(),
  };
}
