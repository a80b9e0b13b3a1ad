/** Asks a running proxy for an agent's placeholders, which takes only the agent's own token. */
import * as z from "zod";
import { causeOf, UserError } from "../errors.ts";
import { ownClient } from "../own_client.ts";
import { OWN_HOST, PLACEHOLDERS_PATH } from "../pipeline/responses.ts";

const PATIENCE_MS = 15_000;

/** The names go into a shell's commands. */
const variables = z.record(z.string().regex(/^[A-Za-z_]\w*$/), z.string());

/** `proxyUrl` holds the login. */
export async function fetchPlaceholders(proxyUrl: string): Promise<Record<string, string>> {
  try {
    using client = ownClient(proxyUrl);
    const signal = AbortSignal.timeout(PATIENCE_MS);
    const response = await fetch(`http://${OWN_HOST}${PLACEHOLDERS_PATH}`, { client, signal, redirect: "manual" });
    if (response.status === 407) throw new Error("it refuses this token");
    const { data } = variables.safeParse(response.ok && await response.json());
    if (!data) throw new Error(`its answer, with the status ${response.status}, has none`);
    return data;
  } catch (error) {
    const { host } = new URL(proxyUrl);
    throw new UserError(`Cannot get the placeholders from the proxy at ${host}: ${causeOf(error)}.`);
  }
}
