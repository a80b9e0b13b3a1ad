/** An allowed request, from its sending to the end of its response. */
import { decide } from "../decide/decide.ts";
import { mayReach, privateAddress } from "../decide/guards.ts";
import { type Header, headerValue, type HttpResponse } from "../http/message.ts";
import { denial } from "../policy/decision.ts";
import type { RequestView } from "../request/view.ts";
import { AddressRefused, OriginFailure } from "../upstream/failure.ts";
import type { AgentBody } from "./agent_body.ts";
import type { Login } from "./agents.ts";
import { denialAnswer, failureAnswer } from "./answers.ts";
import type { Entry } from "./entry.ts";
import type { Exchange } from "./exchange.ts";

export class Flight {
  /** Every address that the request may be going to. */
  #addresses: string[] = [];

  constructor(readonly exchange: Exchange, readonly view: RequestView, readonly entry: Entry, readonly login?: Login) {}

  /** The origin's response, or ours where there is none. */
  async send(body: AgentBody): Promise<HttpResponse> {
    const { exchange, entry, view: { method, url, headers: given } } = this;
    const { policy, services: { upstream } } = entry;
    const permits = (address: string): boolean => mayReach(policy, url, address) && this.#addresses.push(address) > 0;
    const destination = { url, agent: policy.agent, permits };
    try {
      if (method === "CONNECT") return await upstream.tunnel(destination);
      const hostless = headerValue(given, "host") === undefined;
      const headers: Header[] = hostless ? [["Host", url.origin.split("//")[1]], ...given] : given;
      const { trailers } = exchange.request;
      const request = {
        method,
        target: url.path + url.query,
        headers,
        body: body.release(),
        trailers,
        upgrade: this.view.websocket,
      };
      return await upstream.send(request, destination, exchange);
    } catch (error) {
      if (error instanceof AddressRefused) {
        entry.overrule(error.own ? OWN_PORT : privateAddress(url, error.address));
        return denialAnswer(entry.decision, entry.id);
      }
      if (!(error instanceof OriginFailure)) throw error;
      entry.outcome.error = error.message;
      return failureAnswer(error.status, error.message, entry.id);
    }
  }

  /** After a reload, cuts the request off unless it would still be allowed. A verdict holds while its instructions do. */
  async review(): Promise<void> {
    const { view, entry } = this;
    const policy = entry.services.agents.identify(this.login);
    if (policy?.hash === entry.policy.hash) return;
    if (policy && this.#addresses.every((address) => mayReach(policy, view.url, address))) {
      const judged = entry.decision.decided_by === "judge" && policy.instructionsHash === entry.policy.instructionsHash;
      const { decision } = await decide(
        view,
        policy,
        judged ? { decide: () => Promise.resolve(entry.decision) } : undefined,
      );
      if (decision === "allow") return;
    }
    entry.outcome.error = "a reload withdrew its permission";
    this.exchange.abort();
  }
}

const OWN_PORT = denial("guard", "The request is for one of the proxy's own ports, which it never forwards to.");
