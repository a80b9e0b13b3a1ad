import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { generateKeyPairSync, verify } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import https from "node:https";
import { join } from "node:path";
import Provider from "oidc-provider";
import { secretWidenings } from "../../src/eval/credential_widenings.ts";
import { loadPolicy } from "../../src/policy/policy.ts";
import { testAuthority } from "../support/certificates.ts";
import { crabtrap, eventually, tempFolder } from "../support/command.ts";
import { listening, startOrigin } from "../support/origin.ts";
import { bearer, json, madeUp, startWithSecrets } from "../support/secrets.ts";

const hosts = ["api.localhost"];

/** It answers 401 unless `accepts` the token, and otherwise echoes it. */
const startApi = (accepts) =>
  startOrigin({
    host: hosts[0],
    async respond({ headers }, response) {
      const token = headers.authorization?.slice("Bearer ".length);
      json(response, { you: token }, await accepts(token) ? 200 : 401);
    },
  });

const lacks = (text, values) => assert.deepEqual(values.filter((value) => text.includes(value)), []);

for (const source of ["file", "command"]) {
  Deno.test(`a ${source}'s value is read again after a 401, and every value that it had stays guarded`, async () => {
    using folder = tempFolder();
    const values = [madeUp("first", 30), madeUp("second", 70)];
    let valid = values[0];
    const file = folder.write("key", `${valid}\n`);
    await using api = await startApi((token) => token === valid);
    await using other = await startOrigin();
    const secret = { hosts, ...source === "file" ? { file } : { command: ["cat", file] } };
    const policy = { allow: [{ prefix: api.url }, { prefix: other.url }], secrets: { KEY: secret } };
    await using proxy = await startWithSecrets(policy);
    const call = () => proxy.fetch(api.url, bearer(proxy.variables.KEY));
    const leak = async (body) => (await proxy.fetch(other.url, { method: "POST", body })).status;

    assert.equal(await leak(values[0]), 403);
    assert.deepEqual((await call()).json, { you: proxy.variables.KEY });
    folder.write("key", valid = values[1]);
    const headers = { ...bearer(proxy.variables.KEY).headers, "Content-Type": "application/json" };
    const posted = await proxy.fetch(api.url, { headers, method: "POST", body: "{}" });
    assert.deepEqual([posted.status, posted.json], [200, { you: proxy.variables.KEY }]);
    assert.deepEqual(api.requests.slice(1).map(({ body }) => `${body}`), ["{}", "{}"]);
    // A value that the source still gives is not sent twice.
    valid = "none";
    assert.deepEqual([(await call()).status, api.requests.length], [401, 4]);
    await proxy.reload(policy);
    assert.deepEqual([await leak(values[0]), await leak(btoa(values[1]))], [403, 403]);
    lacks(await proxy.everything(), values);
  });
}

Deno.test("a source that fails gets the agent a 503 with the secret's name, and only where it is needed", async () => {
  using folder = tempFolder();
  const [file, value] = [join(folder.path, "key"), madeUp("late")];
  await using api = await startApi(() => true);
  const secrets = { KEY: { hosts, command: ["cat", file], refresh: "1s" } };
  await using proxy = await startWithSecrets({ allow: [{ prefix: api.url }], secrets });
  const call = () => proxy.fetch(api.url, bearer(proxy.variables.KEY));

  const { status, text, json } = await call();
  assert.deepEqual([status, text.includes("KEY"), api.requests.length], [503, true, 0]);
  assert.equal(json.code, "unavailable");
  await proxy.process.printed(/secret KEY: cat failed with 1/);
  assert.equal((await proxy.fetch(api.url)).status, 200);
  folder.write("key", value);
  await eventually(async () => (await call()).status === 200);
  folder.write("key", `${value}2`);
  await eventually(async () => await call() && api.requests.at(-1).headers.authorization.endsWith(`${value}2`));
});

Deno.test("check, env and eval run no command, and eval reports one as a widening", async () => {
  using folder = tempFolder();
  const ran = join(folder.path, "ran");
  const policy = (name, source) =>
    folder.write(name, {
      agent: "a",
      private: hosts,
      allow: [{ prefix: "api.localhost" }],
      secrets: { KEY: { hosts, ...source } },
    });
  const [base, draft] = [policy("base.yaml", {}), policy("draft.yaml", { command: ["touch", ran] })];
  const traffic = folder.write("traffic.jsonl", '{"method":"GET","url":"https://api.localhost/"}\n');

  const [checked, env, evaluated] = await Promise.all([
    crabtrap(["check", "--policy", draft, "GET", "https://api.localhost/"]),
    crabtrap(["env", "--policy", draft, "--ca-cert", testAuthority().certPath, "--ca-key", testAuthority().keyPath]),
    crabtrap(["eval", "--draft", draft, "--base", base, "--from", traffic]),
  ]);

  assert.deepEqual([checked.code, env.code, existsSync(ran)], [0, 0, false]);
  assert.ok(evaluated.code < 2, evaluated.stderr);
  assert.match([...secretWidenings(loadPolicy(base), loadPolicy(draft))].join(), /^KEY runs the command/);
});

async function startAuthorizationServer(clientSecret) {
  const server = https.createServer(testAuthority().mint("localhost"));
  const listener = await listening(server, { scheme: "https", host: "localhost" });
  const client = {
    client_secret: clientSecret,
    redirect_uris: ["https://localhost/back"],
    grant_types: ["client_credentials", "refresh_token", "authorization_code"],
  };
  const provider = new Provider(listener.url, {
    clients: [{ ...client, client_id: "basic" }, {
      ...client,
      client_id: "post",
      token_endpoint_auth_method: "client_secret_post",
    }],
    features: { clientCredentials: { enabled: true }, devInteractions: { enabled: false } },
    scopes: ["openid", "offline_access", "crm"],
    rotateRefreshToken: true,
    findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
  });
  const issued = [];
  provider.on("grant.success", ({ body }) => issued.push(body));
  server.on("request", provider.callback());
  return { ...listener, provider, issued };
}

Deno.test("OAuth's client credentials: requests that come together share one token from a real server", async () => {
  const CLIENT_SECRET = madeUp("client");
  await using login = await startAuthorizationServer(CLIENT_SECRET);
  await using api = await startApi(async (token) =>
    (await login.provider.ClientCredentials.find(token))?.scope === "crm"
  );
  const secret = (client_id) => ({
    hosts,
    oauth: { token_url: `${login.url}/token`, client_id, client_secret: "CLIENT_SECRET", scopes: ["crm"] },
  });
  const secrets = { BASIC: secret("basic"), POST: secret("post"), WRONG: secret("nobody") };
  await using proxy = await startWithSecrets({ allow: [{ prefix: api.url }], secrets }, { env: { CLIENT_SECRET } });
  const call = async (name) => (await proxy.fetch(api.url, bearer(proxy.variables[name]))).status;

  assert.deepEqual(await Promise.all(Array(12).fill("BASIC").map(call)), Array(12).fill(200));
  assert.equal(login.issued.length, 1);
  assert.deepEqual([await call("POST"), await call("WRONG")], [200, 503]);
  assert.equal((await proxy.fetch(api.url, { method: "POST", body: CLIENT_SECRET })).status, 403);
  assert.ok(proxy.unset.includes("CLIENT_SECRET"));
  lacks(await proxy.everything(), [CLIENT_SECRET, ...login.issued.map((tokens) => tokens.access_token)]);
});

Deno.test("a refresh token that a real server rotates is kept, encrypted, across a restart", async () => {
  const CLIENT_SECRET = madeUp("client");
  await using login = await startAuthorizationServer(CLIENT_SECRET);
  const { provider } = login;
  const [accountId, scope] = ["ann", "openid offline_access"];
  const grant = new provider.Grant({ accountId, clientId: "basic" });
  grant.addOIDCScope(scope);
  const client = await provider.Client.find("basic");
  const REFRESH = await new provider.RefreshToken({
    accountId,
    client,
    scope,
    grantId: await grant.save(),
    gty: "authorization_code",
  }).save();
  await using api = await startApi((token) => provider.AccessToken.find(token));
  const oauth = {
    token_url: `${login.url}/token`,
    client_id: "basic",
    client_secret: "CLIENT_SECRET",
    refresh_token: "REFRESH",
  };
  using home = tempFolder();

  for (const start of [1, 2]) {
    const options = { env: { CLIENT_SECRET, REFRESH }, home: home.path };
    await using proxy = await startWithSecrets(
      { allow: [{ prefix: api.url }], secrets: { KEY: { hosts, oauth } } },
      options,
    );
    assert.equal((await proxy.fetch(api.url, bearer(proxy.variables.KEY))).status, 200, proxy.process.output.stderr);
    assert.equal(login.issued.length, start);
    assert.equal((await proxy.fetch(api.url, { method: "POST", body: login.issued.at(-1).refresh_token })).status, 403);
    lacks(await proxy.everything(), [
      REFRESH,
      ...login.issued.flatMap((tokens) => [tokens.access_token, tokens.refresh_token]),
    ]);
  }
});

const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });

/** Nothing, unless the key pair signed it. */
function claimsOf(jwt) {
  const [header, claims, signature] = jwt.split(".");
  const valid = verify("sha256", Buffer.from(`${header}.${claims}`), publicKey, Buffer.from(signature, "base64url"));
  return valid ? JSON.parse(Buffer.from(claims, "base64url")) : undefined;
}

Deno.test("a GitHub App's token is narrowed to those of the policy's repositories that are the installation's", async () => {
  using folder = tempFolder();
  const token = `ghs_${madeUp("installation", 36)}`;
  await using api = await startApi((sent) => sent === token);
  await using github = await startOrigin({
    respond({ url, headers }, response) {
      if (claimsOf(headers.authorization.slice("Bearer ".length))?.iss !== "12") return json(response, {}, 401);
      if (url === "/app/installations/34") return json(response, { account: { login: "Acme" } });
      json(response, { token, expires_at: new Date(Date.now() + 3600_000).toISOString() }, 201);
    },
  });
  const key_file = folder.write("app.pem", privateKey.export({ type: "pkcs1", format: "pem" }));
  const paths = ["repos/acme/app", "acme/docs.git/info/refs", "repos/other/library", "user"];
  await using proxy = await startWithSecrets({
    allow: paths.map((path) => ({ prefix: `${api.url}/${path.replace(/^(?=repos|user)/, "api/v3/")}` })),
    secrets: { GH_TOKEN: { hosts, github_app: { app_id: 12, installation_id: 34, key_file, api_url: github.url } } },
  });

  assert.equal(
    (await proxy.fetch(`${api.url}/api/v3/user`, bearer(proxy.variables.GH_TOKEN))).status,
    200,
    proxy.process.output.stderr,
  );
  const { url, body } = github.requests.at(-1);
  assert.deepEqual([url, JSON.parse(body)], ["/app/installations/34/access_tokens", { repositories: ["app", "docs"] }]);
  lacks(await proxy.everything(), [token, readFileSync(key_file, "utf8").split("\n")[3]]);
});

Deno.test("a Google service account's key buys a token for its scopes", async () => {
  using folder = tempFolder();
  const access_token = `ya29.${madeUp("google", 120)}`;
  const [client_email, scope] = ["bot@example.com", "https://example.com/auth/read"];
  await using api = await startApi((sent) => sent === access_token);
  await using google = await startOrigin({
    respond(_, response, body) {
      const claims = claimsOf(new URLSearchParams(`${body}`).get("assertion"));
      json(
        response,
        { access_token, expires_in: 3600 },
        claims?.iss === client_email && claims.scope === scope ? 200 : 400,
      );
    },
  });
  const private_key = privateKey.export({ type: "pkcs8", format: "pem" });
  const key_file = folder.write("account.json", { client_email, private_key, token_uri: `${google.url}/token` });
  await using proxy = await startWithSecrets({
    allow: [{ prefix: api.url }],
    secrets: { KEY: { hosts, google: { key_file, scopes: [scope] } } },
  });

  assert.equal((await proxy.fetch(api.url, bearer(proxy.variables.KEY))).status, 200, proxy.process.output.stderr);
  lacks(await proxy.everything(), [access_token]);
});
