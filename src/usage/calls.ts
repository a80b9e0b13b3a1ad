/** Adds up the tokens of the calls on one exchange: one over HTTP, any number over a WebSocket. */
import type { ModelUsage } from "../audit/record.ts";
import type { ModelEvent, TokenCounts, UsageFormat } from "./formats.ts";

/** The providers' rule of thumb for English. */
const BYTES_A_TOKEN = 4;
/** Further streams of a WebSocket are counted as one. */
const MAX_STREAMS = 64;
const MODEL_NAME = /^"([\w.:@/+ -]{1,200})"$/;

const noCounts = (): TokenCounts => ({
  input_tokens: 0,
  output_tokens: 0,
  cache_read_tokens: 0,
  cache_write_tokens: 0,
  cache_write_1h_tokens: 0,
});
const COUNT_NAMES = Object.keys(noCounts()) as (keyof TokenCounts)[];

const tokensIn = (bytes: number): number => Math.ceil(bytes / BYTES_A_TOKEN);

interface Call {
  counts: TokenCounts;
  /** The output so far, going by its text. */
  textTokens: number;
  finished: boolean;
}

export class Calls {
  /** By stream, the latest call on it. */
  #latest = new Map<string, Call>();
  #total = noCounts();
  #calls = 0;
  #model?: string;
  #estimated = false;
  /** On a WebSocket, a call builds on the input of those before it, which is not sent again. */
  #largestInput = 0;

  constructor(readonly format: UsageFormat, readonly spent: (tokens: number) => void) {}

  get count(): number {
    return this.#calls;
  }

  take(event: ModelEvent, whole: boolean): void {
    const { model, usage, textBytes } = event;
    const last = whole && this.format.isLast(event);
    const first = event.type === '"response.created"';
    if (model === undefined && usage === undefined && textBytes === 0 && !first && !last) return;
    this.#model = (model && MODEL_NAME.exec(model.replaceAll("\\/", "/"))?.[1]) || this.#model;
    const stream = this.#streamOf(event);
    const call = first ? this.begin(stream) : this.#latest.get(stream) ?? this.begin(stream);
    const counts = usage === undefined ? undefined : this.#countsIn(usage);
    if (counts) this.#raise(call, counts);
    call.textTokens += tokensIn(textBytes);
    if (textBytes > 0) call.finished = false;
    if (last && (counts || usage === undefined)) call.finished = true;
  }

  /** Settles the call before it on the same stream. */
  begin(stream: string = ""): Call {
    const before = this.#latest.get(stream);
    if (before) this.#settle(before, 0);
    const call = { counts: noCounts(), textTokens: 0, finished: false };
    this.#latest.set(stream, call);
    this.#calls++;
    return call;
  }

  end(requestBytes: number): ModelUsage | undefined {
    for (const call of this.#latest.values()) this.#settle(call, requestBytes);
    const { input_tokens, output_tokens, ...cached } = this.#total;
    if (input_tokens + output_tokens === 0) return undefined;
    return {
      model: this.#model ?? "unknown",
      input_tokens,
      output_tokens,
      ...Object.fromEntries(Object.entries(cached).filter(([, tokens]) => tokens > 0)),
      ...this.#calls > 1 && { calls: this.#calls },
      ...this.#estimated && { estimated: true },
    };
  }

  #streamOf({ stream = "" }: ModelEvent): string {
    return this.#latest.has(stream) || this.#latest.size < MAX_STREAMS ? stream : "";
  }

  #countsIn(usage: string): Partial<TokenCounts> | undefined {
    try {
      return this.format.counts(JSON.parse(usage));
    } catch {
      // The response broke off here, so the call is estimated.
      return undefined;
    }
  }

  /** Estimates what the provider has not counted. Gemini lets a caller ask for a response without either count. */
  #settle(call: Call, requestBytes: number): void {
    const { counts: { input_tokens, output_tokens }, textTokens, finished } = call;
    const complete = textTokens === 0 || (input_tokens > 0 && output_tokens > 0);
    if (finished && complete) return;
    this.#estimated = true;
    this.#raise(call, {
      input_tokens: input_tokens || Math.max(this.#largestInput, tokensIn(requestBytes) - this.#total.input_tokens),
      output_tokens: textTokens,
    });
  }

  /** A stream's counts are running totals, and a later event may leave some out. */
  #raise(call: Call, counts: Partial<TokenCounts>): void {
    const before = call.counts.input_tokens + call.counts.output_tokens;
    for (const name of COUNT_NAMES) {
      const more = Math.max(0, (counts[name] ?? 0) - call.counts[name]);
      call.counts[name] += more;
      this.#total[name] += more;
    }
    this.#largestInput = Math.max(this.#largestInput, call.counts.input_tokens);
    const more = call.counts.input_tokens + call.counts.output_tokens - before;
    if (more > 0) this.spent(more);
  }
}
