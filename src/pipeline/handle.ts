/** The one way of every request, over every protocol. The order of its stages is the guarantee. */
import { causeOf } from "../errors.ts";
import { isWhole, tapped } from "../http/body_stream.ts";
import type { HttpResponse } from "../http/message.ts";
import { Refusal } from "../policy/decision.ts";
import { NOBODY, paced, turn } from "../turns.ts";
import { OriginFailure } from "../upstream/failure.ts";
import { adapted } from "./adapt.ts";
import { readLogin } from "./agents.ts";
import { attachCredentials } from "./attach.ts";
import { authorize } from "./authorize.ts";
import { watchedForConfinement } from "./confinement.ts";
import { Context } from "./context.ts";
import { denialFor } from "./denial_forms.ts";
import type { Exchange } from "./exchange.ts";
import { challenge, identify } from "./identify.ts";
import { inspect } from "./inspect.ts";
import { answerForOwnHost, isForOwnHost } from "./own_host.ts";
import { relay } from "./relay.ts";
import { resent } from "./resend.ts";
import { failureResponse, jsonResponse } from "./responses.ts";
import { scan } from "./scan.ts";
import { send } from "./send.ts";
import type { Services } from "./services.ts";
import { metered, noteUsage } from "./usage.ts";

export async function handle(exchange: Exchange, services: Services): Promise<void> {
  const { tunnel, request } = exchange;
  let sender;
  try {
    sender = await identify(tunnel ? tunnel.login : readLogin(request.headers), services) ?? tunnel;
  } catch (error) {
    return exchange.respond(
      jsonResponse(503, { error: "login_not_checked", reason: `The jobs cannot be read: ${causeOf(error)}.` }),
    );
  }
  const busy = turn(sender?.policy.agent ?? NOBODY);
  if (busy) await busy;
  // git and Maven answer the challenge on the same socket, so it stays open.
  if (!sender) return exchange.respond(challenge(request.headers, services));
  using context = new Context(exchange, services, sender);
  if (isForOwnHost(context)) return await exchange.respond(await answerForOwnHost(context));
  try {
    await forward(context).catch((error) => explain(error, context));
  } catch (error) {
    context.record.outcome.error ??= exchange.hangup.happened ? exchange.hangup.cause : causeOf(error);
    if (!context.record.responded) exchange.abort();
  }
  const counting = noteUsage(context);
  if (counting) await counting;
  await context.closeRecord();
}

/** One request, from its decision to the end of its response. */
async function forward(context: Context): Promise<void> {
  const { permit, decision, decided } = await authorize(context);
  context.openRecord(decision, decided);
  if (!permit) return await respond(await denialFor(context.view, decision, context.record), context);

  const scanned = await scan(permit);
  const request = await attachCredentials(permit, scanned);
  context.forgetReadings();
  let sent = await send(permit, watchedForConfinement(permit, request));
  if (sent !== "policy changed" && sent.status === 401) sent = await resent(permit, scanned, sent);
  if (sent === "policy changed") {
    context.outdate();
    return await forward(context);
  }

  const response = metered(context, adapted(permit, await inspect(permit, sent)));
  await (response.channel ? relay(permit, response) : respond(response, context));
}

/** Answers in the origin's place, if the agent has had no response yet. */
async function explain(error: unknown, context: Context): Promise<void> {
  const { record } = context;
  if (error instanceof Refusal) record.overrule(error.decision);
  if (record.responded) throw error;
  // The failure of an upload that the scan has refused comes back as the origin's.
  if (record.refusal) return await respond(await denialFor(context.view, record.refusal, record), context);
  const known = error instanceof OriginFailure;
  // A hang-up closes the origin's connection too, which is no failure of the origin's.
  if (context.exchange.hangup.happened || (!known && !record.opened)) throw error;
  if (!known) context.services.warn(`A request failed after an internal error: ${Deno.inspect(error)}`);
  const [status, reason] = known ? [error.status, error.message] : [500, "The proxy met an internal error."];
  record.outcome.error ??= reason;
  await respond(failureResponse(status, reason, record.id), context);
}

function respond(response: HttpResponse, { exchange, record, policy }: Context): Promise<void> | void {
  if (exchange.hangup.happened) throw new Error(exchange.hangup.cause);
  record.respond(response.status);
  const body = isWhole(response.body) ? response.body : paced(response.body, policy.agent);
  response.body = tapped(body, (chunk) => record.outcome.bytes_received += chunk.length);
  return exchange.respond(response);
}
