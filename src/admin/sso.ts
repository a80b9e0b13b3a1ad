/** Single sign-on: OpenID Connect's code flow. Its state is in a cookie, so any proxy can finish what another began. */
import { type Context, Hono } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import * as oidc from "openid-client";
import { causeOf } from "../errors.ts";
import { lazily } from "../lazily.ts";
import { ownClient } from "../own_client.ts";
import { recordChange } from "../people/changes.ts";
import type { Backend } from "./backend.ts";
import { cookieName, type Logins } from "./login.ts";
import { grantOf, groupsOf, hasTooManyGroups, nameOf, whyNoGrant } from "./sso_grant.ts";
import type { SsoSettings } from "./sso_settings.ts";

const FLOW_SECONDS = 600;

const flowCookie = (context: Context): string => `${cookieName(context)}_sso`;

export function ssoApp(settings: SsoSettings, backend: Backend, logins: Logins): Hono {
  const { issuer, clientId, clientSecret, scopes, origin } = settings;
  const callback = `${origin}/login/sso/callback`;
  const client = ownClient(settings.proxy);
  // Google and Entra ID offer HTTP Basic too, but Google does not undo the escapes that the standard asks for in it.
  let byPost = /^https:\/\/(?:accounts\.google\.com|login\.microsoftonline\.com)\//.test(issuer);
  const provider = lazily(() =>
    oidc.discovery(
      new URL(issuer),
      clientId,
      undefined,
      (...call) => (byPost ? oidc.ClientSecretPost : oidc.ClientSecretBasic)(clientSecret)(...call),
      {
        [oidc.customFetch]: (url, init) => fetch(url, { ...init as RequestInit, client }),
        execute: issuer.startsWith("http:") ? [oidc.allowInsecureRequests] : [],
      },
    )
  );

  async function claimsOf(url: URL, flow: string): Promise<oidc.IDToken> {
    const [pkceCodeVerifier, expectedState, expectedNonce] = flow.split(".");
    const config = await provider();
    const checks = { pkceCodeVerifier, expectedState, expectedNonce, idTokenExpected: true };
    const triedPost = byPost;
    const tokens = await oidc.authorizationCodeGrant(config, url, checks).catch((error) => {
      // A provider that refuses the client has not used up the code. Its metadata does not say how this client logs in.
      if (error.status !== 401 && error.error !== "invalid_client") throw error;
      byPost = !triedPost;
      return oidc.authorizationCodeGrant(config, url, checks);
    });
    const claims = tokens.claims()!;
    const hasGroups = groupsOf(claims, settings) !== undefined || hasTooManyGroups(claims);
    // Entra ID, known by its `tid`, says no more of an address in the user info.
    const hasAddress = "email_verified" in claims || "tid" in claims;
    if ((hasGroups && hasAddress) || !config.serverMetadata().userinfo_endpoint) return claims;
    // The standard lets a provider keep such claims out of the ID token, and Okta does.
    return { ...await oidc.fetchUserInfo(config, tokens.access_token, claims.sub), ...claims } as oidc.IDToken;
  }

  return new Hono()
    .get("/", async (context) => {
      // The provider sends the browser back to the public address, so the cookie must be set there.
      if (new URL(context.req.url).host !== new URL(origin).host && !context.req.query("moved")) {
        return context.redirect(`${origin}/login/sso?moved=1`);
      }
      const [verifier, state, nonce] = [oidc.randomPKCECodeVerifier(), oidc.randomState(), oidc.randomNonce()];
      const url = oidc.buildAuthorizationUrl(await provider(), {
        redirect_uri: callback,
        scope: scopes,
        code_challenge: await oidc.calculatePKCECodeChallenge(verifier),
        code_challenge_method: "S256",
        state,
        nonce,
      });
      setCookie(context, flowCookie(context), [verifier, state, nonce].join("."), {
        httpOnly: true,
        sameSite: "Lax",
        secure: origin.startsWith("https:"),
        maxAge: FLOW_SECONDS,
      });
      return context.redirect(url.href);
    })
    .get("/callback", async (context) => {
      const flow = getCookie(context, flowCookie(context));
      if (!flow) return context.text("This sign-on has expired, or began in another browser. Start again.", 400);
      deleteCookie(context, flowCookie(context));
      const claims = await claimsOf(new URL(callback + new URL(context.req.url).search), flow);
      const name = nameOf(claims);
      const grant = grantOf(claims, settings);
      if (!grant) return context.text(`${name} ${whyNoGrant(claims, settings)}`, 403);
      // An address can change hands, so the log ties it to the provider's lasting id.
      await recordChange((await backend.log()).sql, name, "sign on", `${claims.sub} as ${grant.role}`);
      await logins.begin(context, { name, ...grant });
      return context.redirect("/");
    })
    .onError((error, context) => {
      const said = "error" in error && [error.error, "error_description" in error && error.error_description];
      const code = said ? ` (${said.filter(Boolean).join(": ")})` : "";
      return context.text(`The sign-on failed: ${causeOf(error)}${code}. Start again at ${origin}.`, 400);
    });
}
