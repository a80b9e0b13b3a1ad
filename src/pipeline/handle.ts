/** The one path of every request, over every protocol: identify, decide, record, and only then send. */
import { decide } from "../decide/decide.ts";
import { causeOf } from "../errors.ts";
import { tapped } from "../http/body_stream.ts";
import { endToEnd, forWebSocket, type HttpResponse } from "../http/message.ts";
import { denial } from "../policy/decision.ts";
import { isWebSocket, RequestView } from "../request/view.ts";
import { AgentBody } from "./request_body.ts";
import { readLogin } from "./agents.ts";
import { CHALLENGE, denialAnswer } from "./responses.ts";
import { answerAppeal, APPEAL_HOST, howToAppeal } from "./appeal.ts";
import { Entry } from "./record_writer.ts";
import type { Exchange, Services } from "./exchange.ts";
import { finalDecision } from "./limits.ts";
import { Flight } from "./send.ts";
import { refusedInTunnel, targetUrl } from "./target.ts";

const REVOKED = denial("guard", "The token that opened this tunnel is no longer valid.");

export async function handle(exchange: Exchange, services: Services): Promise<void> {
  const { request, tunnel } = exchange;
  const login = tunnel ? tunnel.login : readLogin(request.headers);
  const agents = services.agents;
  const identified = agents.identify(login);
  const policy = identified ?? tunnel?.policy;
  // git and Maven answer the challenge on the same socket, so it stays open.
  if (!policy) return exchange.respond(CHALLENGE);

  const entry = new Entry(services, policy);
  using body = new AgentBody(exchange);
  const websocket = request.upgrade && isWebSocket(request.method, request.headers) && body.empty;
  const headers = (websocket ? forWebSocket : endToEnd)(request.headers);
  const view = new RequestView(request.method, targetUrl(request, tunnel), headers, body, agents.vaultOf(policy));
  const refusal = identified ? tunnel && refusedInTunnel(view, tunnel) : REVOKED;
  if (view.url.host === APPEAL_HOST && !refusal) {
    return await exchange.respond(await answerAppeal(view, policy, services));
  }
  const decided = refusal ?? await decide(view, policy, services.judge);
  const decision = await finalDecision(decided, view, body, entry, exchange);
  const bodyRecorded = body.settled;
  entry.begin(view.shown, decision, {
    ...body.kept(decided.judge !== undefined, view.vault.scanner),
    leaks: view.leaks,
    decided,
  });

  const flight = exchange.flight = entry.decision.decision === "allow"
    ? new Flight(exchange, view, entry, login)
    : undefined;
  try {
    // A reload may have come while the request was being decided.
    if (flight && agents !== services.agents) await flight.review();
    await answer(
      exchange,
      flight ? await flight.send(body) : denialAnswer(entry.decision, entry.id, entry.digest && howToAppeal(entry.id)),
      entry,
      flight,
    );
  } catch (error) {
    entry.outcome.error ??= exchange.hangup.happened ? "the agent hung up" : causeOf(error);
  }
  if (!bodyRecorded) await body.sample();
  entry.outcome.bytes_sent += body.size;
  entry.finish(bodyRecorded ? undefined : body.kept(false, view.vault.scanner));
}

function answer(exchange: Exchange, response: HttpResponse, entry: Entry, flight?: Flight): Promise<void> | void {
  if (exchange.hangup.happened) {
    response.channel?.destroy();
    throw new Error("the agent hung up");
  }
  entry.answered(response.status);
  if (response.channel) return flight!.relay(exchange.switchProtocols!(response), response.channel);
  response.body = tapped(response.body, (chunk) => entry.outcome.bytes_received += chunk.length);
  return exchange.respond(response);
}
