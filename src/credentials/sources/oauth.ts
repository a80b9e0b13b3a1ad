/** Access tokens by client credentials, or by a refresh token. */
import { createHmac } from "node:crypto";
import { mkdir, open, readFile, rename } from "node:fs/promises";
import { join } from "node:path";
import * as client from "openid-client";
import { causeOf } from "../../errors.ts";
import { TokenCipher } from "../seal.ts";
import { ownFetch } from "./own_fetch.ts";
import { type Credential, type OAuthSettings, type Surroundings, variable } from "./source.ts";

const DEFAULT_LIFE_S = 3600;

/** Refresh tokens that could not be written, by their file. The one on disk is spent by then. */
const unsaved = new Map<string, string>();

export async function fromOAuth(settings: OAuthSettings, around: Surroundings): Promise<Credential> {
  const given = variable(settings.refresh_token);
  if (!given) return credentialOf(await grant(settings, around));

  // The file is named after the token that the user gave, so giving another starts afresh.
  const name = createHmac("sha256", around.key).update(JSON.stringify([settings.token_url, settings.client_id, given]));
  const file = join(around.folder, `refresh-${name.digest("hex").slice(0, 32)}`);
  const seal = new TokenCipher(around.key, "refresh tokens");
  await mkdir(around.folder, { recursive: true, mode: 0o700 });
  // A server revokes the whole grant if a spent token comes again, so two proxies of one home take turns.
  using lock = await Deno.open(`${file}.lock`, { create: true, write: true, mode: 0o600 });
  await lock.lock(true);
  const saved = await readFile(file, "utf8").catch((error) => error.code === "ENOENT" ? "" : Promise.reject(error));
  const current = unsaved.get(file) ?? seal.open(saved)?.value ?? given;
  const tokens = await grant(settings, around, current);
  const next = tokens.refresh_token ?? current;
  if (next !== current || unsaved.has(file)) {
    await save(file, seal.close({ value: next, secret: settings.refresh_token! })).then(
      () => unsaved.delete(file),
      (error) => {
        unsaved.set(file, next);
        around.warn(
          `Cannot keep the new ${settings.refresh_token} in ${file}, so a restart will lose it: ${causeOf(error)}.`,
        );
      },
    );
  }
  return { ...credentialOf(tokens), kept: [[settings.refresh_token!, next]] };
}

function credentialOf({ access_token, expires_in = DEFAULT_LIFE_S }: client.TokenEndpointResponse): Credential {
  return { value: access_token, expires: Date.now() + expires_in * 1000 };
}

async function save(file: string, content: string): Promise<void> {
  const handle = await open(`${file}.new`, "w", 0o600);
  await handle.writeFile(content).then(() => handle.sync()).finally(() => handle.close());
  await rename(`${file}.new`, file);
}

/** The standard has every server take the secret by Basic, and some take it only in the form. */
async function grant(
  settings: OAuthSettings,
  around: Surroundings,
  refreshToken?: string,
): Promise<client.TokenEndpointResponse> {
  const { token_url, client_id, scopes } = settings;
  const secret = variable(settings.client_secret);
  const parameters = { ...scopes.length > 0 && { scope: scopes.join(" ") }, ...settings.parameters };
  function ask(login: client.ClientAuth): Promise<client.TokenEndpointResponse> {
    const configuration = new client.Configuration(
      { issuer: token_url, token_endpoint: token_url },
      client_id,
      {},
      login,
    );
    if (token_url.startsWith("http:")) client.allowInsecureRequests(configuration);
    configuration[client.customFetch] = async (url, init) =>
      withoutIdToken(await ownFetch(url, init as RequestInit, around));
    return refreshToken
      ? client.refreshTokenGrant(configuration, refreshToken, parameters)
      : client.clientCredentialsGrant(configuration, parameters);
  }
  const asked = !secret ? ask(client.None()) : ask(client.ClientSecretBasic(secret)).catch((error) => {
    const refusesLogin = error.status === 401 || ["invalid_client", "invalid_request"].includes(error.error);
    return refusesLogin ? ask(client.ClientSecretPost(secret)) : Promise.reject(error);
  });
  return await asked.catch((error) => {
    const status = error.status ?? error.cause?.status;
    throw status ? new Error(`${token_url} answered ${status} ${error.error ?? ""}`.trim()) : error;
  });
}

/** The library would check it against an issuer, which a policy does not name. It is of no use here. */
async function withoutIdToken(response: Response): Promise<Response> {
  const tokens = response.ok && await response.clone().json().catch(() => undefined);
  return tokens ? Response.json({ token_type: "bearer", ...tokens, id_token: undefined }) : response;
}
