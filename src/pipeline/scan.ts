import { needsBody } from "../credentials/aws/resign.ts";
import { fieldsAt } from "../credentials/defaults.ts";
import { MAX_FIELDS_BYTES } from "../credentials/fields.ts";
import { takesFields } from "../credentials/swap.ts";
import { ownSignature } from "../decide/foreign.ts";
import { unreadable } from "../decide/guards.ts";
import { headerValue, type HttpRequest } from "../http/message.ts";
import { Refusal } from "../policy/decision.ts";
import { listingHost } from "../policy/pattern.ts";
import { MAX_BODY_BYTES, UnreadableBody } from "../request/body.ts";
import { HeavyBody } from "../request/light_body.ts";
import type { Permit } from "./authorize.ts";

/** The request for the origin, with its leaks masked or refused. It or its body throws a `Refusal`. */
export function scan(permit: Permit): HttpRequest | Promise<HttpRequest> {
  const holding = permit.view.vault.secrets.length > 0 && !permit.context.body.ended && holdForCredentials(permit);
  return holding ? holding.then(() => scanned(permit)) : scanned(permit);
}

function scanned({ view, context, scanner }: Permit): HttpRequest | Promise<HttpRequest> {
  const { method, url, headers, websocket } = view;
  return scanner.request({
    method,
    target: url.path + url.query,
    headers: headerValue(headers, "host") === undefined ? [["Host", url.origin.split("//")[1]], ...headers] : headers,
    body: context.body.outgoing(),
    trailers: context.exchange.request.trailers,
    upgrade: websocket,
  });
}

/** A signature over the body needs all of it, and so does a value in one of its fields. */
function holdForCredentials({ view, context }: Permit): Promise<unknown> | undefined {
  const { url, headers, vault } = view;
  const signed = ownSignature(view);
  const toSign = signed && needsBody(signed.signature, headers);
  const toFill = takesFields(headers) &&
    listingHost(vault.secrets, url.host).some((secret) => fieldsAt(secret, url).length > 0);
  if (!toSign && !toFill) return undefined;
  return context.body.read(toSign ? MAX_BODY_BYTES : MAX_FIELDS_BYTES).catch((error) => {
    // It has all come, and is only too heavy to parse on this thread.
    if (error instanceof HeavyBody) return;
    if (!(error instanceof UnreadableBody)) throw error;
    if (toSign || !error.streams) throw new Refusal(unreadable(view, error));
  });
}
