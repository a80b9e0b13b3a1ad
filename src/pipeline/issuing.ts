/** Gives the agent placeholders for the credentials that a host hands out in return for a secret. */
import type { Buffer } from "node:buffer";
import { returnsData, withSessionsSealed } from "../credentials/aws/handed_out.ts";
import { mayIssue, parsed, type SealToken, withQuerySealed, withTokensSealed } from "../credentials/issued.ts";
import type { Secret } from "../credentials/vault.ts";
import { joined } from "../http/body_stream.ts";
import { type Header, headerValue, type HttpResponse, isNamed } from "../http/message.ts";
import { listingHost } from "../policy/pattern.ts";
import { isModelCall } from "../request/model_api.ts";
import { percentDecoded } from "../request/path.ts";
import type { Permit } from "./authorize.ts";
import { sealedSession } from "./signing.ts";

export interface Issuing {
  /** Whether to wait for more of the body. JSON that comes as a stream of events must not be held up. */
  goesOn(chunks: Buffer[]): boolean;
  sealed(text: string): string;
}

/** Nothing for a response that can issue no credential. */
export function issuing(permit: Permit, { status, headers }: HttpResponse): Issuing | undefined {
  const { method, url } = permit.view;
  const { secret, service } = permit.attached[0] ?? {};
  if (!secret || status >= 300 || isModelCall(url) || (service && returnsData(service, url.query))) return undefined;
  const tokens = !secret.pass_tokens && mayIssue(method, url.path, headers);
  const sessions = service && /^[^;]*(?:xml|json)/i.test(headerValue(headers, "content-type") ?? "xml");
  if (!tokens && !sessions) return undefined;
  const streams = !sessions && headerValue(headers, "content-length") === undefined;
  return {
    goesOn: (chunks) => !streams || mayBeOneObject(chunks, url.path),
    sealed(text) {
      if (sessions) text = withSessionsSealed(text, secret, (session) => sealedSession(permit, secret, session));
      return tokens ? withTokensSealed(text, url.path, sealerOf(permit, secret)) : text;
    },
  };
}

/** An event that is complete ends in a line end and has none inside. One that holds a token is waited out all the same. */
function mayBeOneObject(chunks: Buffer[], path: string): boolean {
  if (chunks[0].length > 0 && !/^\s*(?:\{|$)/.test(chunks[0].toString("latin1", 0, 64))) return false;
  if (!chunks.at(-1)!.includes(10)) return true;
  const [line] = joined(chunks).toString("latin1").split("\n", 1);
  return parsed(line) === undefined || withTokensSealed(line, path, () => "") !== line;
}

export function withLocationSealed(permit: Permit, response: HttpResponse): HttpResponse {
  const { secret } = permit.attached[0] ?? {};
  const location = secret && !secret.pass_tokens && headerValue(response.headers, "location");
  const host = location && URL.parse(location, permit.view.url.origin)?.hostname;
  if (!host || listingHost([secret!], host).length === 0) return response;
  const sealed = withQuerySealed(location, sealerOf(permit, secret!));
  const headers = response.headers.map((header): Header => isNamed(header, "location") ? [header[0], sealed] : header);
  return { ...response, headers };
}

/** What the agent itself sent is no token that the host issued, and neither is an echo. */
function sealerOf({ view: { url, vault }, context, policy }: Permit, { name }: Secret): SealToken {
  const keyring = vault.keyring!;
  let sent: string | undefined;
  return (value, hosts) => {
    sent ??= percentDecoded(
      `${url.path}${url.query} ${context.body.opening().content.toString("latin1").slice(0, 64 * 1024)}`,
    );
    const isOurs = vault.secrets.some((secret) => value.includes(secret.placeholder) || secret.value === value);
    if (isOurs || sent.includes(value)) return value;
    const placeholder = keyring.sealOf(policy.agent).close({ value, secret: name, hosts });
    keyring.noteIssued(name, value, placeholder);
    return placeholder;
  };
}
