/** The only place from which a request leaves. */
import { mayReach, privateAddress } from "../decide/guards.ts";
import type { HttpRequest, HttpResponse } from "../http/message.ts";
import { isPrivate, knownAddresses } from "../policy/addresses.ts";
import { denial, Refusal } from "../policy/decision.ts";
import type { Destination } from "../upstream/dial.ts";
import { AddressRefused, Withdrawn } from "../upstream/failure.ts";
import type { Permit } from "./authorize.ts";
import { inspectInterim, mayEcho } from "./inspect.ts";
import { review } from "./review.ts";

const OWN_PORT = denial(
  "private_address",
  "The request is for one of the proxy's own ports, which it never forwards to.",
);

/** Sends nothing if a reload came while the origin was being reached. Throws a `Refusal` or an `OriginFailure`. */
export async function send(permit: Permit, request: HttpRequest): Promise<HttpResponse | "policy changed"> {
  const { context, policy, view: { url }, addresses } = permit;
  const { exchange, services: { upstream } } = context;
  const destination: Destination = {
    url,
    agent: policy.agent,
    permits: (address) => permit.current && mayReach(policy, url, address) && addresses.push(address) > 0,
    confirms() {
      if (!permit.current) return false;
      exchange.review = () => review(permit);
      return true;
    },
  };
  try {
    if (request.method === "CONNECT") return await upstream.tunnel(destination);
    if (!mayEcho(permit)) return await upstream.send(request, destination, exchange);
    const inform = (interim: HttpResponse): void => exchange.inform(inspectInterim(permit, interim));
    return await upstream.send(request, destination, { hangup: exchange.hangup, http2: exchange.http2, inform });
  } catch (error) {
    if (error instanceof Withdrawn || (error instanceof AddressRefused && !permit.current)) return "policy changed";
    if (!(error instanceof AddressRefused)) throw error;
    if (error.own) throw new Refusal(OWN_PORT);
    addresses.push(error.address);
    throw new Refusal(privateAddress(url, error.address));
  } finally {
    if (addresses.some(isPrivate) && !knownAddresses(url.host)) permit.view.notes.addresses = [...new Set(addresses)];
  }
}
