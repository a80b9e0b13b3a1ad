/** Counts the tokens of an agent's own calls to a model, for its record and its job. */
import type { Buffer } from "node:buffer";
import { isWhole } from "../http/body_stream.ts";
import type { Header, HttpResponse } from "../http/message.ts";
import { meteredApi } from "../usage/apis.ts";
import { UsageMeter } from "../usage/meter.ts";
import type { Context } from "./context.ts";

/** Each piece is read only after it has been passed on. */
export function metered(context: Context, response: HttpResponse): HttpResponse {
  const { status, headers, body } = response;
  const meter = context.meter = status < 300 ? meterFor(context, headers) : undefined;
  if (!meter || response.channel) return response;
  if (!isWhole(body)) return { ...response, body: meteredBytes(context, body) };
  context.unmetered = body;
  return response;
}

/** Also for what an origin sends after a WebSocket handshake. */
export function meteredBytes({ meter }: Context, bytes: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  return meter ? shownTo(meter, bytes) : bytes;
}

/** Once the exchange is over. A model charges for a call whose answer nobody waited for, too. */
export function noteUsage(context: Context): Promise<unknown> | undefined {
  const { exchange, body, record: { outcome } } = context;
  const abandoned = exchange.review && exchange.hangup.happened && outcome.status === null;
  const meter = context.meter ?? (abandoned ? meterFor(context, []) : undefined);
  if (context.unmetered) meter!.push(context.unmetered);
  return meter?.end(outcome.bytes_sent + body.size).then((usage) => outcome.usage = usage);
}

function meterFor({ view, policy, job, services }: Context, headers: Header[]): UsageMeter | undefined {
  const api = meteredApi(view.method, view.url);
  return api && new UsageMeter(api, headers, policy.agent, (tokens) => services.jobs.spend(job, tokens));
}

async function* shownTo(meter: UsageMeter, bytes: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  for await (const chunk of bytes) {
    try {
      yield chunk;
    } finally {
      meter.push(chunk);
    }
  }
}
