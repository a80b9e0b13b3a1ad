/** An allowed request, from its sending to the end of its response. */
import type { Duplex } from "node:stream";
import { decide } from "../decide/decide.ts";
import { mayReach } from "../decide/guards.ts";
import { causeOf } from "../errors.ts";
import { type BodyStream, isWhole } from "../http/body_stream.ts";
import { type Body, headerValue, type HttpRequest, type HttpResponse } from "../http/message.ts";
import { isAppealable } from "../policy/decision.ts";
import { hostKeys } from "../policy/pattern.ts";
import { BodyView } from "../request/body.ts";
import { loginFields } from "../request/leaks.ts";
import type { RequestView } from "../request/view.ts";
import { scrubbed, withoutEchoes } from "../credentials/echo.ts";
import { type Echo, Swap } from "../credentials/swap.ts";
import { OriginFailure } from "../upstream/failure.ts";
import type { AgentBody } from "./request_body.ts";
import type { Login } from "./agents.ts";
import { denialAnswer, failureAnswer } from "./responses.ts";
import { splice } from "./relay.ts";
import type { Entry } from "./record_writer.ts";
import type { Exchange } from "./exchange.ts";
import { refusalFor } from "./late_refusal.ts";
import { Screen } from "../decide/outbound_scanner.ts";

export class Flight {
  /** Every address that the request may be going to. */
  #addresses: string[] = [];

  #screen: Screen;
  #echoes: Echo[] = [];

  constructor(readonly exchange: Exchange, readonly view: RequestView, readonly entry: Entry, readonly login?: Login) {
    this.#screen = new Screen(view, entry.policy, entry.decision.leaks ?? "deny", (leak) => entry.found(leak));
  }

  /** The origin's response, or ours where there is none. */
  async send(body: AgentBody): Promise<HttpResponse> {
    const { exchange, entry, view: { method, url } } = this;
    const { policy, services: { upstream } } = entry;
    const permits = (address: string): boolean => mayReach(policy, url, address) && this.#addresses.push(address) > 0;
    const destination = { url, agent: policy.agent, permits };
    try {
      if (method === "CONNECT") return await upstream.tunnel(destination);
      const request = this.#withSecrets(this.#screen.request(this.#request(body)));
      if (this.#echoes.length === 0) return await upstream.send(request, destination, exchange);
      const { hangup, http2 } = exchange;
      const inform = (interim: HttpResponse): void => exchange.inform(withoutEchoes(interim, this.#echoes));
      return this.#scrubbed(await upstream.send(request, destination, { hangup, http2, inform }));
    } catch (error) {
      if (this.#overruled(error)) return denialAnswer(entry.decision, entry.id);
      if (!(error instanceof OriginFailure)) throw error;
      entry.outcome.error = error.message;
      return failureAnswer(error.status, error.message, entry.id);
    }
  }

  /** Carries a WebSocket or a passthrough tunnel to its end. */
  async relay(agent: Duplex, origin: Duplex): Promise<void> {
    const outward = (bytes: BodyStream): Body => this.view.websocket ? this.#screen.messages(bytes) : bytes;
    const inward = (bytes: BodyStream): Body => this.#echoes.length > 0 ? scrubbed(bytes, this.#echoes) : bytes;
    await splice(agent, origin, this.entry.outcome, outward, inward).catch((error) => {
      this.#overruled(error);
      throw error;
    });
  }

  #request(body: AgentBody): HttpRequest {
    const { method, url, headers, websocket } = this.view;
    return {
      method,
      target: url.path + url.query,
      headers: headerValue(headers, "host") === undefined ? [["Host", url.origin.split("//")[1]], ...headers] : headers,
      body: body.release(),
      trailers: this.exchange.request.trailers,
      upgrade: websocket,
    };
  }

  #withSecrets(request: HttpRequest): HttpRequest {
    const { url, vault } = this.view;
    if (vault.secrets.length === 0) return request;
    const names = hostKeys(url.host);
    const secrets = vault.secrets.filter(({ hosts }) => hosts.some((host) => names.includes(host)));
    if (secrets.length === 0) return request;
    const swap = new Swap(secrets, url.scheme === "https" && request.method !== "TRACE");
    this.#echoes = swap.echoes;
    if (isWhole(request.body)) swap.checkFields(loginFields(new BodyView(request.body, request.headers)));
    const target = request.target.replace(/\?.*/s, (query) => swap.query(query));
    return { ...request, target, headers: swap.headers(request.headers) };
  }

  #scrubbed(response: HttpResponse): HttpResponse {
    try {
      return withoutEchoes(response, this.#echoes);
    } catch (error) {
      this.exchange.hangup.listener?.();
      throw new OriginFailure("The response could hold a secret, and cannot be searched", new Error(causeOf(error)));
    }
  }

  /** Whether a check that comes after `decide` has refused the request. */
  #overruled(failure: unknown): boolean {
    const refusal = refusalFor(failure, this.view);
    if (refusal) this.entry.overrule(refusal);
    return refusal !== undefined;
  }

  /** After a reload, cuts the request off unless it would still be allowed. A verdict holds while its instructions do. */
  async review(): Promise<void> {
    const { view, entry } = this;
    const policy = entry.services.agents.identify(this.login);
    if (policy?.hash === entry.policy.hash) return;
    if (policy && this.#addresses.every((address) => mayReach(policy, view.url, address))) {
      const judged = entry.decision.decided_by === "judge" && policy.instructionsHash === entry.policy.instructionsHash;
      const now = await decide(
        view,
        policy,
        judged ? { decide: () => Promise.resolve(entry.decision) } : undefined,
      );
      const approved = entry.decision.decided_by === "person" && (now.decision === "ask" || isAppealable(now));
      if (now.decision === "allow" || approved) return;
    }
    entry.outcome.error = "a reload withdrew its permission";
    this.exchange.abort();
  }
}
