import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import Provider from "oidc-provider";
import { startBrowser } from "../support/browser.ts";
import { testWith } from "../support/command.ts";
import { freePort } from "../support/postgres.ts";
import { startProxy } from "../support/proxy.ts";

const GROUPS = { dana: ["staff", "support"], guest: ["visitors"] };

/** A real provider, whose development pages take any password. */
async function startProvider(publicUrl) {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const issuer = `http://127.0.0.1:${server.address().port}`;
  const provider = new Provider(issuer, {
    clients: [{ client_id: "crabtrap", client_secret: "secret", redirect_uris: [`${publicUrl}/login/sso/callback`] }],
    pkce: { required: () => true },
    claims: { email: ["email"], profile: ["groups"] },
    findAccount: (_, sub) => ({
      accountId: sub,
      claims: () => ({ sub, email: `${sub}@example.com`, groups: GROUPS[sub] }),
    }),
  });
  // Its pages would fetch a font from the internet.
  provider.use((context, next) => next().then(() => context.set("Content-Security-Policy", "default-src 'none'")));
  server.on("request", provider.callback());
  return { issuer, [Symbol.dispose]: () => server.close().closeAllConnections() };
}

testWith(["chromium"], "single sign-on gives a mapped group its role, and anyone else nothing", async () => {
  const port = freePort();
  // Another site than the provider's, as in real use, so that the cookies' SameSite counts.
  const publicUrl = `http://localhost:${port}`;
  using provider = await startProvider(publicUrl);
  await using proxy = await startProxy({}, {
    admin: true,
    args: ["--admin", `127.0.0.1:${port}`, "--public-url", publicUrl],
    env: {
      CRABTRAP_OIDC_ISSUER: provider.issuer,
      CRABTRAP_OIDC_CLIENT_ID: "crabtrap",
      CRABTRAP_OIDC_CLIENT_SECRET: "secret",
      CRABTRAP_OIDC_ROLES: JSON.stringify({ staff: "viewer", support: { role: "reviewer", agents: ["agent"] } }),
    },
  });
  await using browser = await startBrowser();
  const { page } = browser;
  async function signOn(name) {
    await page.context().clearCookies();
    await page.goto(proxy.admin.url);
    await page.getByText("Sign in with SSO").click();
    await page.locator("[name=login]").fill(name);
    await page.locator("[name=password]").fill("any");
    await page.getByRole("button", { name: "Sign-in" }).click();
    await page.getByRole("button", { name: "Continue" }).click();
  }
  const me = async () => await (await page.goto(`${publicUrl}/api/me`)).json();

  await signOn("dana");
  await page.getByText("No requests in this period").waitFor();
  assert.deepEqual(await me(), { name: "sso:dana@example.com", role: "reviewer", agents: ["agent"] });

  await signOn("guest");
  await page.getByText("in no group that has a role").waitFor();
  assert.equal((await me()).error, "login_needed");

  await page.context().clearCookies();
  await page.goto(`${publicUrl}/login/sso`);
  const stray = await page.goto(`${publicUrl}/login/sso/callback?code=x&state=other&iss=${provider.issuer}`);
  assert.deepEqual([stray.status(), (await me()).error], [400, "login_needed"]);
});
