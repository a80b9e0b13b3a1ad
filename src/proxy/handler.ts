/** The one path of every request: identify, decide, record, and only then send. */
import { decide } from "../decide/decide.ts";
import { mayReach, privateAddress } from "../decide/guards.ts";
import { causeOf } from "../errors.ts";
import { tapped } from "../http/body_stream.ts";
import { endToEnd, type Header, headerValue, type HttpResponse } from "../http/message.ts";
import { denial } from "../policy/decision.ts";
import { RequestView } from "../request/view.ts";
import { AddressRefused, OriginFailure } from "../upstream/failure.ts";
import { AgentBody } from "./agent_body.ts";
import { readLogin } from "./agents.ts";
import { CHALLENGE, denialAnswer, failureAnswer } from "./answers.ts";
import { Entry } from "./entry.ts";
import type { Exchange, Services } from "./exchange.ts";
import { refusedInTunnel, targetUrl } from "./target.ts";

const REVOKED = denial("guard", "The token that opened this tunnel is no longer valid.");

export async function handle(exchange: Exchange, services: Services): Promise<void> {
  const { request, tunnel } = exchange;
  const identified = services.agents.identify(tunnel ? tunnel.login : readLogin(request.headers));
  const policy = identified ?? tunnel?.policy;
  if (!policy) return exchange.respond(CHALLENGE);

  const entry = new Entry(services, policy);
  const body = new AgentBody(exchange);
  const view = new RequestView(request.method, targetUrl(request.target, tunnel), endToEnd(request.headers), body);
  const refusal = identified ? tunnel && refusedInTunnel(view.url, tunnel) : REVOKED;
  const decision = refusal ?? await decide(view, policy, services.judge);
  const recordedBody = body.text || body.settled;
  entry.begin(view.shown, decision, body.text ?? body.opening());

  try {
    const response = entry.decision.decision === "allow"
      ? await forward(view, body, exchange, entry)
      : denialAnswer(entry.decision, entry.id);
    if (exchange.hangup.happened) throw new Error("the agent hung up");
    entry.answered(response.status);
    response.body = tapped(response.body, (chunk) => entry.outcome.bytes_received += chunk.length);
    await exchange.respond(response);
  } catch (error) {
    entry.outcome.error = exchange.hangup.happened ? "the agent hung up" : causeOf(error);
  }
  if (!recordedBody) await body.sample();
  entry.outcome.bytes_sent = body.size;
  entry.finish(recordedBody ? undefined : body.opening());
}

/** The origin's response, or ours where there is none. */
async function forward(view: RequestView, body: AgentBody, exchange: Exchange, entry: Entry): Promise<HttpResponse> {
  const { method, url } = view;
  const { policy, services } = entry;
  const hostless = headerValue(view.headers, "host") === undefined;
  const headers: Header[] = hostless ? [["Host", url.origin.split("//")[1]], ...view.headers] : view.headers;
  try {
    return await services.upstream.send(
      { method, target: url.path + url.query, headers, body: body.release(), trailers: exchange.request.trailers },
      { url, agent: policy.agent, permits: (address) => mayReach(policy, url, address) },
      exchange,
    );
  } catch (error) {
    if (error instanceof AddressRefused) {
      entry.overrule(privateAddress(url, error.address));
      return denialAnswer(entry.decision, entry.id);
    }
    if (!(error instanceof OriginFailure)) throw error;
    entry.outcome.error = error.message;
    return failureAnswer(error.status, error.message, entry.id);
  }
}
