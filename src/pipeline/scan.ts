import { headerValue, type HttpRequest } from "../http/message.ts";
import type { Permit } from "./authorize.ts";

/** The request for the origin, with its leaks masked or refused. It or its body throws a `Refusal`. */
export function scan({ view, context, scanner }: Permit): HttpRequest | Promise<HttpRequest> {
  const { method, url, headers, websocket } = view;
  return scanner.request({
    method,
    target: url.path + url.query,
    headers: headerValue(headers, "host") === undefined ? [["Host", url.origin.split("//")[1]], ...headers] : headers,
    body: context.body.outgoing(),
    trailers: context.exchange.request.trailers,
    upgrade: websocket,
  });
}
