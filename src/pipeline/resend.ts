/** After a 401, reads a secret's source again, so that a key that was rotated costs the agent no request. */
import { isWhole } from "../http/body_stream.ts";
import type { HttpRequest, HttpResponse } from "../http/message.ts";
import { attachCredentials } from "./attach.ts";
import type { Permit } from "./authorize.ts";
import { send } from "./send.ts";

/** Sends the request once more if a value has changed and its body is still at hand. Otherwise the 401 stands. */
export async function resent(permit: Permit, scanned: HttpRequest, refused: HttpResponse): ReturnType<typeof send> {
  const used = permit.attached.flatMap(({ secret, credential }) => credential ? [{ secret, credential }] : []);
  for (const { secret, credential } of used) secret.rejected(credential);
  if (!isWhole(scanned.body)) return refused;
  const changes = used.map(async ({ secret, credential }) => (await secret.current()).value !== credential.value);
  // A source that fails has told the operator why.
  const changed = await Promise.all(changes).then((all) => all.includes(true), () => false);
  if (!changed) return refused;
  // Closes the connection on which the rest of the 401 may still be coming.
  permit.context.exchange.hangup.listener?.();
  permit.view.notes.resent = true;
  return await send(permit, await attachCredentials(permit, scanned));
}
