/** A Google service account's access tokens. */
import { JWT } from "google-auth-library";
import { ownFetch } from "./own_fetch.ts";
import type { Credential, SourceSettings, Surroundings } from "./source.ts";

const DEFAULT_SCOPE = "https://www.googleapis.com/auth/cloud-platform";

export async function fromGoogle(
  { key_file, scopes, subject }: NonNullable<SourceSettings["google"]>,
  around: Surroundings,
): Promise<Credential> {
  // The parser's message would quote the key.
  const account = await new Response(await Deno.readFile(key_file)).json().catch(() => undefined);
  if (!account?.client_email || !account.private_key) throw new Error(`${key_file} is not a service account's key`);
  const { access_token, expiry_date } = await new JWT({
    email: account.client_email,
    key: account.private_key,
    keyId: account.private_key_id,
    scopes: scopes.length > 0 ? scopes : [DEFAULT_SCOPE],
    subject,
    transporterOptions: {
      fetchImplementation: (url, { method, headers, body } = {}) =>
        ownFetch(account.token_uri ?? `${url}`, { method, headers, body }, around),
    },
  }).authorize();
  return { value: access_token ?? "", expires: expiry_date ?? undefined };
}
