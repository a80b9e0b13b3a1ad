/** List prices, from the table that comes inside @pydantic/genai-prices. Nothing is fetched. */
import { calcPrice } from "@pydantic/genai-prices";
import type { ModelUsage } from "../audit/record.ts";

/** In US dollars, at the prices of `time`. Nothing where the model's price is not known. */
export function costOf(usage: ModelUsage, time: Date = new Date()): number | undefined {
  const { model, calls = 1, input_tokens, output_tokens } = usage;
  // The library throws where a part is larger than its whole.
  const cache_read_tokens = Math.min(usage.cache_read_tokens ?? 0, input_tokens);
  const cache_write_tokens = Math.min(usage.cache_write_tokens ?? 0, input_tokens - cache_read_tokens);
  const cache_write_1h_tokens = Math.min(usage.cache_write_1h_tokens ?? 0, cache_write_tokens);
  const sums = { input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, cache_write_1h_tokens };
  // A long input has a higher price, which the sum of many short ones must not get. So the mean call is priced.
  const mean = Object.fromEntries(Object.entries(sums).map(([name, tokens]) => [name, tokens / calls]));
  // Gateways put a maker before the name, as in `openai/gpt-5`.
  const price = calcPrice(mean, model.slice(model.lastIndexOf("/") + 1), { timestamp: time });
  return price && Object.keys(price.model_price).length > 0 ? price.total_price * calls : undefined;
}
