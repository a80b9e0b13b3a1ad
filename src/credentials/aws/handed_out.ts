/** The credentials that AWS hands out in return for a signed call. */
import type { Credential } from "../sources/source.ts";
import type { Secret } from "../vault.ts";

/** An element of XML or a member of JSON, with one of these names. */
const valuesNamed = (names: string): RegExp =>
  new RegExp(`(?<=<(?:${names})>|(?<!\\\\)"(?:${names})" ?: ?")[^"<]+`, "gi");
const KEY_ID = valuesNamed("AccessKeyId|AccessKey");
const SECRET_KEY = valuesNamed("SecretAccessKey|SecretKey");
const SESSION_TOKEN = valuesNamed("SessionToken");

/** These make a lasting credential, for which no placeholder can stand. */
export const LASTING_ACTIONS =
  /(?:Action|Operation)[+ ]{0,9}=[+ ]{0,9}(CreateAccessKey|(?:Create|Update)LoginProfile|(?:Create|Reset)ServiceSpecificCredential|Upload(?:SigningCertificate|SSHPublicKey))/i;

/** Their responses are the customer's own data, and may stream. */
export const returnsData = (service: string, query: string): boolean =>
  /^(?:execute-api|lambda|s3)/.test(service) && !/^\?session(?:=|&|$)/.test(query);

/**
 * The agent gets its own placeholder keys again, and the real ones sealed as the session token. A request that is signed
 * with those is then signed again as that session.
 */
export function withSessionsSealed(text: string, secret: Secret, seal: (session: Credential) => string): string {
  if (!/secret(?:access)?key/i.test(text)) return text;
  const [ids, keys, tokens] = [KEY_ID, SECRET_KEY, SESSION_TOKEN].map((names) =>
    text.match(names)?.map((value) => value.replaceAll("\\/", "/").trim()) ?? []
  );
  if (ids.length === 0 || keys.length === 0) return text;
  let next = 0;
  return text.replace(KEY_ID, secret.keyId!).replace(SECRET_KEY, secret.placeholder)
    .replace(SESSION_TOKEN, () => seal({ keyId: ids[next], value: keys[next], sessionToken: tokens[next++] }));
}
