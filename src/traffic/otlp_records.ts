/** Records and seals as OpenTelemetry log records. No body or header of a request is among what is sent, bar its user agent. */
import { ProtobufLogsSerializer } from "@opentelemetry/otlp-transformer";
import config from "../../deno.json" with { type: "json" };
import type { AuditRecord } from "../audit/record.ts";
import type { ChainHead } from "../audit/seal_files.ts";
import { headerValue } from "../http/message.ts";
import { shortened } from "../text.ts";

export type LogRecord = Parameters<typeof ProtobufLogsSerializer.serializeRequest>[0][number];

const SOURCE = {
  resource: { attributes: { "service.name": "crabtrap", "service.version": config.version } },
  instrumentationScope: { name: "crabtrap", version: config.version },
};
const [INFO, WARN] = [{ severityNumber: 9, severityText: "INFO" }, { severityNumber: 13, severityText: "WARN" }];
const KNOWN_METHOD = /^(?:CONNECT|DELETE|GET|HEAD|OPTIONS|PATCH|POST|PUT|QUERY|TRACE)$/;
/** W3C Trace Context. Only a later version may have more fields. */
const TRACEPARENT = /^(?!ff|00.{54})[\da-f]{2}-(?!0{32})([\da-f]{32})-(?!0{16})([\da-f]{16})-([\da-f]{2})(?:-|$)/;

const hrTime = (ms: number): [number, number] => [Math.floor(ms / 1000), ms % 1000 * 1e6];

function logRecord(
  eventName: string,
  time: string,
  body: string,
  attributes: Record<string, unknown>,
  more: object,
): LogRecord {
  // Protobuf's text must be UTF-8, which has no half of a surrogate pair.
  const given = Object.entries(attributes).filter(([, value]) => value !== undefined && value !== null)
    .map(([name, value]) => [name, typeof value === "string" ? value.toWellFormed() : value]);
  return {
    ...SOURCE,
    ...more,
    eventName,
    hrTime: hrTime(Date.parse(time)),
    hrTimeObserved: hrTime(Date.now()),
    body: body.toWellFormed(),
    attributes: Object.fromEntries(given),
  } as unknown as LogRecord;
}

export function requestLog(record: AuditRecord): LogRecord {
  const { method, url, headers, decision, usage } = record;
  const server = URL.parse(url.includes("://") ? url : `https://${url}`);
  const known = KNOWN_METHOD.test(method);
  const [, traceId, spanId, flags] = headerValue(headers, "traceparent")?.trim().match(TRACEPARENT) ?? [];
  return logRecord("crabtrap.request", record.time, `${decision} ${method} ${shortened(url, 200)}`, {
    "log.record.uid": record.id,
    "http.request.method": known ? method : "_OTHER",
    "http.request.method_original": known ? undefined : method,
    "url.full": url,
    ...server && url !== "-" && {
      "server.address": server.hostname.replace(/^\[|\]$/g, ""),
      "server.port": Number(server.port || (["http:", "ws:"].includes(server.protocol) ? 80 : 443)),
    },
    "user_agent.original": headerValue(headers, "user-agent"),
    "http.response.status_code": record.status,
    "http.request.body.size": record.bytes_sent,
    "http.response.body.size": record.bytes_received,
    "error.type": record.error && "_OTHER",
    "security_rule.name": record.rule,
    "gen_ai.agent.name": record.agent,
    "gen_ai.response.model": usage?.model,
    "gen_ai.usage.input_tokens": usage?.input_tokens,
    "gen_ai.usage.output_tokens": usage?.output_tokens,
    ...Object.fromEntries(OWN.map((name) => [`crabtrap.${name}`, record[name]])),
  }, {
    ...decision === "allow" ? INFO : WARN,
    spanContext: traceId && { traceId, spanId, traceFlags: parseInt(flags, 16) },
  });
}

/** The fields for which there is no standard name. */
const OWN = [
  "decision",
  "decided_by",
  "code",
  "reason",
  "job",
  "quiet",
  "duration_ms",
  "error",
  "policy_hash",
  "cursor",
] as const;

/** Its body is a line for `audit verify --seals`. */
export const sealLog = (head: ChainHead): LogRecord =>
  logRecord("crabtrap.seal", head.time, JSON.stringify(head), {}, INFO);
