import { defaultProvider } from "@aws-sdk/credential-provider-node";
import type { Credential } from "./source.ts";

/** From the sources that AWS's own SDKs try: profiles, single sign-on, web identity, a container's or a machine's role. */
export async function fromAws({ profile }: { profile?: string }): Promise<Credential> {
  const { accessKeyId, secretAccessKey, sessionToken, expiration } = await defaultProvider({
    profile,
    ignoreCache: true,
  })();
  return { keyId: accessKeyId, value: secretAccessKey, sessionToken, expires: expiration?.getTime() };
}
