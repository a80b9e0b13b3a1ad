/** Posts to a webhook. Its URL is a secret, so no error here quotes the runtime's own, or the reply. */
import { ownClient } from "../own_client.ts";

const TIMEOUT_MS = 10_000;

export class DeliveryError extends Error {
  constructor(message: string, readonly retryAfterSeconds = 0) {
    super(message);
  }
}

export class Webhook implements Disposable {
  #url: string;
  #client: Deno.HttpClient;

  constructor(url: string, proxy?: string) {
    this.#url = url;
    this.#client = ownClient(proxy);
  }

  async post(message: object, cutOff: AbortSignal): Promise<void> {
    const signal = AbortSignal.any([cutOff, AbortSignal.timeout(TIMEOUT_MS)]);
    const response = await fetch(this.#url, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ ...message, unfurl_links: false, unfurl_media: false }),
      redirect: "manual",
      client: this.#client,
      signal,
    }).catch((error) => {
      const cause = `${error.message} ${error.cause}`.match(/connection refused|dns error|certificate|tunnel/i)?.[0];
      throw new DeliveryError(
        signal.aborted ? "it did not answer in time" : `the connection failed${cause ? ` (${cause})` : ""}`,
      );
    });
    await response.body?.cancel();
    if (response.ok) return;
    throw new DeliveryError(`it answered ${response.status}`, parseInt(response.headers.get("retry-after") ?? "") || 0);
  }

  [Symbol.dispose](): void {
    this.#client.close();
  }
}
