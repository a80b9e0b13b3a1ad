import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import Provider from "oidc-provider";
import { startBrowser } from "../support/browser.ts";
import { testWith } from "../support/command.ts";
import { freePort } from "../support/ports.ts";
import { startProxy } from "../support/proxy.ts";

const GROUPS = { dana: ["staff", "support"], guest: ["visitors"] };

/** A real provider, whose development pages take any password. With `postOnly` it refuses HTTP Basic, as Google does. */
async function startProvider(
  publicUrl,
  { claimsOf = (sub) => ({ groups: GROUPS[sub], email_verified: true }), postOnly = false, thin = true } = {},
) {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const issuer = `http://127.0.0.1:${server.address().port}`;
  const provider = new Provider(issuer, {
    clients: [{ client_id: "crabtrap", client_secret: "secret", redirect_uris: [`${publicUrl}/login/sso/callback`] }],
    pkce: { required: () => true },
    claims: { email: ["email", "email_verified"], profile: ["groups", "hasgroups", "realm_access"] },
    conformIdTokenClaims: thin,
    findAccount: (_, sub) => ({
      accountId: sub,
      claims: () => ({ sub, email: `${sub}@example.com`, ...claimsOf(sub) }),
    }),
  });
  provider.use(async (context, next) => {
    if (postOnly && context.path === "/token" && context.get("authorization")) {
      return Object.assign(context, { status: 401, body: { error: "invalid_client" } });
    }
    await next();
    // Its pages would fetch a font from the internet.
    context.set("Content-Security-Policy", "default-src 'none'");
  });
  server.on("request", provider.callback());
  return { issuer, [Symbol.dispose]: () => server.close().closeAllConnections() };
}

async function startSignOn(roles, behaviour = {}, env = {}) {
  await using stack = new AsyncDisposableStack();
  const port = freePort();
  // Another site than the provider's, as in real use, so that the cookies' SameSite counts.
  const publicUrl = `http://localhost:${port}`;
  const provider = stack.use(await startProvider(publicUrl, behaviour));
  const proxy = stack.use(
    await startProxy({}, {
      admin: true,
      args: ["--admin", `127.0.0.1:${port}`, "--public-url", publicUrl],
      env: {
        CRABTRAP_OIDC_ISSUER: provider.issuer,
        CRABTRAP_OIDC_CLIENT_ID: "crabtrap",
        CRABTRAP_OIDC_CLIENT_SECRET: "secret",
        CRABTRAP_OIDC_ROLES: JSON.stringify(roles),
        ...env,
      },
    }),
  );
  const { page } = stack.use(await startBrowser());
  /** Returns the text of the page that it ends on. */
  async function signOn(name) {
    await page.context().clearCookies();
    await page.goto(proxy.admin.url);
    await page.getByText("Sign in with SSO").click();
    await page.locator("[name=login]").fill(name);
    await page.locator("[name=password]").fill("any");
    await page.getByRole("button", { name: "Sign-in" }).click();
    await page.getByRole("button", { name: "Continue" }).click();
    await page.waitForURL(`${publicUrl}/**`);
    return await page.locator("body").innerText();
  }
  const me = async () => await (await page.goto(`${publicUrl}/api/me`)).json();
  const started = stack.move();
  return { publicUrl, provider, proxy, page, signOn, me, [Symbol.asyncDispose]: () => started.disposeAsync() };
}

testWith(["chromium"], "single sign-on gives a mapped group its role, and anyone else nothing", async () => {
  await using lab = await startSignOn({ staff: "viewer", support: { role: "reviewer", agents: ["agent"] } });
  const { publicUrl, provider, proxy, page, signOn, me } = lab;

  await signOn("dana");
  assert.deepEqual(await me(), { name: "sso:dana@example.com", role: "reviewer", agents: ["agent"] });

  assert.partialDeepStrictEqual((await proxy.admin.call("/api/logins")).json.logins, [{
    name: "sso:dana@example.com",
  }]);
  assert.equal((await proxy.command(["user", "logout", "Dana@example.com"])).code, 0);
  assert.equal((await me()).error, "login_needed");

  assert.match(await signOn("guest"), /in no group that has a role.*visitors/);
  assert.equal((await me()).error, "login_needed");

  await page.context().clearCookies();
  await page.goto(`${publicUrl}/login/sso`);
  const stray = await page.goto(`${publicUrl}/login/sso/callback?code=x&state=other&iss=${provider.issuer}`);
  assert.deepEqual([stray.status(), (await me()).error], [400, "login_needed"]);
});

testWith(
  ["chromium"],
  "a provider may take its secret only by POST, and send addresses, nested roles or too many groups",
  async () => {
    const people = {
      ann: { email_verified: true },
      bob: { email_verified: false },
      cy: { hasgroups: true },
      dee: { realm_access: { roles: ["ops"] } },
    };
    await using lab = await startSignOn(
      { "domain:Example.com": "viewer", ops: "admin" },
      { claimsOf: (sub) => people[sub], postOnly: true, thin: false },
      { CRABTRAP_OIDC_GROUPS_CLAIM: "realm_access.roles" },
    );
    const { proxy, signOn, me } = lab;

    assert.match(await signOn("bob"), /does not vouch for the address/);
    assert.match(await signOn("cy"), /more than 200 groups/);
    for (const [name, role] of [["ann", "viewer"], ["dee", "admin"]]) {
      await signOn(name);
      assert.equal((await me()).role, role);
    }
    await proxy.admin.call("/api/logins/end", { method: "POST", body: { name: "sso:dee@example.com" } });
    assert.equal((await me()).error, "login_needed");
  },
);
