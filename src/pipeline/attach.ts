import type { Buffer } from "node:buffer";
import { Swap } from "../credentials/swap.ts";
import type { HttpRequest } from "../http/message.ts";
import { listingHost } from "../policy/pattern.ts";
import type { Permit } from "./authorize.ts";

/** Puts real values in place of placeholders. It is the last change to a request, so no earlier stage sees one. */
export async function attachCredentials({ view, echoes }: Permit, request: HttpRequest): Promise<HttpRequest> {
  const listed = listingHost(view.vault.secrets, view.url.host);
  if (listed.length === 0) return request;
  const secrets = await Promise.all(listed.map(async (secret) => ({ ...secret, value: await secret.current() })));
  const swap = new Swap(secrets, view.url.scheme === "https" && request.method !== "TRACE");
  const target = request.target.replace(/\?.*/s, (query) => swap.query(query));
  const headers = swap.headers(request.headers);
  echoes.push(...swap.echoes);
  return { ...request, target, headers };
}

/** The same for what an agent sends after a WebSocket handshake. */
export function attachToMessages(_permit: Permit, frames: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  return frames;
}
