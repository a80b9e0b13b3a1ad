/** Posts to an OpenTelemetry collector over OTLP/HTTP. No error here quotes its URL or headers, which may hold a key. */
import { ProtobufLogsSerializer } from "@opentelemetry/otlp-transformer";
import { ownClient } from "../own_client.ts";
import { counted, shortened } from "../text.ts";
import type { LogRecord } from "./otlp_records.ts";

export interface CollectorSettings {
  url: string;
  headers: [string, string][];
  proxy?: string;
}

const TIMEOUT_MS = 10_000;
/** These blame what was sent. After any other, the same records are sent again, so that a wrong key loses none. */
const BAD_REQUEST = [400, 413];

export class CollectorFailure extends Error {
  constructor(message: string, readonly status?: number, readonly retryAfterMs: number = 0) {
    super(message);
  }
}

export class Collector implements Disposable {
  #client: Deno.HttpClient;

  constructor(private settings: CollectorSettings, private warn: (text: string) => void) {
    this.#client = ownClient(settings.proxy);
  }

  /** Returns how many of the first records are dealt with. That is at least one, and all unless some were refused. */
  async send(records: LogRecord[]): Promise<number> {
    try {
      await this.#post(records);
      return records.length;
    } catch (error) {
      if (!(error instanceof CollectorFailure && BAD_REQUEST.includes(error.status!))) throw error;
      if (records.length > 1) return await this.send(records.slice(0, records.length >> 1));
      // A collector that refuses even an empty request is broken, and the record is not to blame.
      await this.#post([]);
      const id = records[0].attributes["log.record.uid"] ?? "a seal";
      this.warn(
        `The collector refuses ${id} with ${error.status}, so that one is left out. It is still in the audit log.`,
      );
      return 1;
    }
  }

  async #post(records: LogRecord[]): Promise<void> {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const lost = (): never => {
      throw new CollectorFailure(signal.aborted ? "it did not answer in time" : "the connection failed");
    };
    const response = await fetch(this.settings.url, {
      method: "POST",
      headers: [...this.settings.headers, ["Content-Type", "application/x-protobuf"]],
      body: ProtobufLogsSerializer.serializeRequest(records) as Uint8Array<ArrayBuffer>,
      redirect: "manual",
      client: this.#client,
      signal,
    }).catch(lost);
    const body = await response.bytes().catch(lost);
    if (!response.ok) {
      const after = response.headers.get("retry-after") ?? "";
      const waitMs = Number(after) * 1000 || Date.parse(after) - Date.now() || 0;
      throw new CollectorFailure(`it answered ${response.status}`, response.status, waitMs);
    }
    if (response.headers.get("content-type") !== "application/x-protobuf") return;
    // The protocol forbids sending these again.
    const { rejectedLogRecords, errorMessage } = ProtobufLogsSerializer.deserializeResponse(body).partialSuccess ?? {};
    if (!rejectedLogRecords) return;
    this.warn(
      `The collector has dropped ${counted(rejectedLogRecords, "record")}: ${shortened(errorMessage ?? "", 200)}`,
    );
  }

  [Symbol.dispose](): void {
    this.#client.close();
  }
}
