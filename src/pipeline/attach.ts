/** Puts real values in place of placeholders. It is the last change to a request, so no earlier stage sees one. */
import { Buffer } from "node:buffer";
import { MAX_FIELDS_BYTES } from "../credentials/fields.ts";
import { swapped, swappedMessage, withOurCookies } from "../credentials/swap.ts";
import { stillSealed, type Unswapped, unswappedInHead, unswappedInText } from "../credentials/unswapped.ts";
import type { Secret } from "../credentials/vault.ts";
import { tapped } from "../http/body_stream.ts";
import { type Body, headerValue, type HttpRequest } from "../http/message.ts";
import { rewrittenMessages } from "../http/websocket_rewrite.ts";
import { listingHost } from "../policy/pattern.ts";
import { isModelCall } from "../request/model_api.ts";
import type { Permit } from "./authorize.ts";
import { filledIn } from "./filling.ts";
import { signedAgain } from "./signing.ts";

export async function attachCredentials(permit: Permit, original: HttpRequest): Promise<HttpRequest> {
  const { url, vault } = permit.view;
  if (vault.secrets.length === 0) return original;
  const listed = listingHost(vault.secrets, url.host);
  let request = { ...original, headers: withOurCookies(original.headers, listed) };
  if (url.scheme === "https" && request.method !== "TRACE") {
    request = await signedAgain(permit, request) ?? await filledIn(permit, (filling) => swapped(request, filling));
  }
  if (listed.length === 0) return request;
  for (const secret of listed) note(permit, unswappedInHead(request.target, request.headers, secret));
  note(permit, stillSealed(request.target, "the URL", listed[0]));
  return isModelCall(url) ? request : { ...request, body: watchedForPlaceholders(permit, request, listed) };
}

/** The same for what an agent sends after a WebSocket handshake. */
export function attachToMessages(permit: Permit, frames: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  const { url, vault, websocket } = permit.view;
  const listed = listingHost(vault.secrets, url.host);
  if (!websocket || listed.length === 0 || (isModelCall(url) && !listed.some(({ fields }) => fields))) return frames;
  return rewrittenMessages(frames, MAX_FIELDS_BYTES, async (message) => {
    const sent = message.toString("latin1");
    if (!listed.some(({ placeholder }) => sent.includes(placeholder))) return message;
    const text = url.scheme === "https" ? await filledIn(permit, (filling) => swappedMessage(sent, filling)) : sent;
    for (const secret of listed) note(permit, unswappedInText(text, "application/json", "a message", secret));
    return Buffer.from(text, "latin1");
  });
}

/** A client puts its token near the start of a body. One further on, as in a prompt, is only quoted. */
function watchedForPlaceholders(permit: Permit, { body, headers }: HttpRequest, listed: Secret[]): Body {
  const type = headerValue(headers, "content-type") ?? "";
  let [seen, tail] = [0, ""];
  return tapped(body, (chunk) => {
    if (seen > MAX_FIELDS_BYTES || chunk.length === 0) return;
    const text = tail + chunk.toString("latin1", 0, MAX_FIELDS_BYTES + 1);
    for (const secret of listed) note(permit, unswappedInText(text, type, "the body", secret));
    note(permit, stillSealed(text, "the body", listed[0]));
    [seen, tail] = [seen + chunk.length, text.slice(-1024)];
  });
}

/** One note a secret, and one with a line if there is such. */
function note({ view: { notes, url } }: Permit, found?: Unswapped): void {
  if (!found) return;
  if (url.scheme !== "https") found = { secret: found.secret, where: `${found.where}, over plain http` };
  const noted = notes.unswapped ?? [];
  if (noted.some(({ secret, line }) => secret === found.secret && (line || !found.line))) return;
  notes.unswapped = [...noted.filter(({ secret }) => secret !== found.secret), found];
}
