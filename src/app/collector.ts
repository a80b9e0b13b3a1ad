import { unescape } from "node:querystring";
import { UserError } from "../errors.ts";
import { readUrl } from "../request/url.ts";
import type { CollectorSettings } from "../traffic/collector.ts";
import { parentFor } from "./judge.ts";
import type { Settings } from "./settings.ts";

/** Where records are exported to, if anywhere. The endpoint and the headers are written as for OpenTelemetry's SDKs. */
export async function collectorOf(settings: Settings): Promise<CollectorSettings | undefined> {
  if (settings.otlpEndpoint === undefined) return undefined;
  const url = URL.parse(settings.otlpEndpoint.trim());
  if (!url || !["http:", "https:"].includes(url.protocol)) {
    throw new UserError("--otlp-endpoint must be a URL such as http://collector.example.com:4318.");
  }
  url.pathname = url.pathname.replace(/(?:\/v1\/logs)?\/?$/, "/v1/logs");
  const headers = readHeaders(Deno.env.get("CRABTRAP_OTLP_HEADERS") ?? "");
  return { url: url.href, headers, proxy: await parentFor(readUrl(url.origin), settings) };
}

function readHeaders(text: string): [string, string][] {
  const pairs = text.split(",").filter((pair) => pair.trim()).map((pair) =>
    pair.split(/=(.*)/s, 2).map((part) => unescape(part.trim()))
  );
  try {
    return [...new Headers(pairs)];
  } catch {
    throw new UserError("CRABTRAP_OTLP_HEADERS must be name=value pairs, separated by commas.");
  }
}
