import { ownClient } from "../../own_client.ts";
import type { Surroundings } from "./source.ts";

const TIMEOUT_MS = 30_000;

/** One call to a token endpoint, read to its end. It follows no redirect, which would carry a credential elsewhere. */
export async function ownFetch(url: string, init: RequestInit, { parentFor }: Surroundings): Promise<Response> {
  using client = ownClient(await parentFor(url));
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const response = await fetch(url, { ...init, client, redirect: "error", signal });
  return new Response(await response.text() || null, response);
}
