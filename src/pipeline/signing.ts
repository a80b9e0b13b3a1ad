/** The AWS part of attaching credentials. */
import type { Buffer } from "node:buffer";
import { BadChunks } from "../credentials/aws/chunks.ts";
import { needsBody, resigned, sessionTokenOf, verified } from "../credentials/aws/resign.ts";
import type { TokenCipher } from "../credentials/seal.ts";
import type { Credential } from "../credentials/sources/source.ts";
import { knownOf, type Secret } from "../credentials/vault.ts";
import { foreign, ownSignature } from "../decide/foreign.ts";
import { malformed } from "../decide/guards.ts";
import { isWhole } from "../http/body_stream.ts";
import { headerValue, type HttpRequest } from "../http/message.ts";
import { Refusal } from "../policy/decision.ts";
import type { Permit } from "./authorize.ts";
import { credentialOf, noteAttached } from "./filling.ts";

/** Nothing, unless the agent's placeholder made the request's signature. Throws a `Refusal`. */
export async function signedAgain(permit: Permit, request: HttpRequest): Promise<HttpRequest | undefined> {
  const { view, context: { body, exchange } } = permit;
  const own = ownSignature(view);
  if (!own) return undefined;
  const { signature, secret } = own;
  const sent = exchange.request.headers;
  const received = {
    ...view.url,
    method: request.method,
    headers: headerValue(sent, "host") === undefined ? request.headers : sent,
    body: needsBody(signature, sent) ? body.whole : undefined,
  };
  const covered = verified(received, signature, secret.placeholder);
  if (!covered) return undefined;

  const token = sessionTokenOf(received);
  const credential = token ? sessionIn(permit, secret, token) : await credentialOf(secret);
  noteAttached(permit, { secret, credential, service: signature.service });
  const changed = permit.scanner.mode === "mask" && isWhole(request.body) && !request.body.equals(body.whole);
  const room = (bytes: number): boolean => body.claim.take(bytes);
  const signed = resigned(request, signature, covered, credential, { changed, room });
  // A redirect would repeat the query, which anyone could then use.
  if (signature.inQuery) view.vault.keyring!.noteIssued(secret.name, signed.signature, signature.value);
  return signed.body === request.body
    ? signed
    : { ...signed, body: refusingBadChunks(permit, signed.body as AsyncIterable<Buffer>) };
}

/** No proxy would open these as a token to send, so a session's secret key cannot be made to leave. */
const sessionSeal = ({ view, policy }: Permit): TokenCipher => view.vault.keyring!.sealOf(`${policy.agent}: sessions`);

export function sealedSession(permit: Permit, secret: Secret, session: Credential): string {
  return sessionSeal(permit).close({ value: JSON.stringify(session), secret: secret.name });
}

function sessionIn(permit: Permit, secret: Secret, token: string): Credential {
  const sealed = sessionSeal(permit).open(token);
  if (sealed?.secret !== secret.name) throw new Refusal(foreign(permit.view, "the session token"));
  const session: Credential = JSON.parse(sealed.value);
  for (const { name, value, placeholder } of knownOf(secret, session)) {
    permit.view.vault.keyring!.noteIssued(name, value, placeholder);
  }
  return session;
}

async function* refusingBadChunks({ context }: Permit, chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  try {
    yield* chunks;
  } catch (error) {
    if (!(error instanceof BadChunks)) throw error;
    const decision = malformed(`its body cannot be signed again, since ${error.message}`);
    context.record.overrule(decision);
    throw new Refusal(decision);
  }
}
