/** Tells from a reply's token count that the server dropped part of the prompt, as Ollama does without a word. */
import type { Reply } from "./reply.ts";

/** No real window is smaller, so a smaller count is a placeholder. */
const SMALLEST_WINDOW = 1024;
const USUAL_CHARACTERS_A_TOKEN = 4;
/** A word or a number takes a token at least, however well the text compresses. `\n` and `'s` may not. */
const WORD = /(?<![\\'a-z\x80-\uffff])[a-z\x80-\uffff]+|\d+/gi;
/** Leaves room for the few tokens that span words. */
const TOKENS_A_WORD = 0.8;

export function wasTruncated(prompt: string, { usage, system_fingerprint }: Reply): boolean {
  if (!usage || usage.prompt_tokens < SMALLEST_WINDOW) return false;
  // Some providers count cached tokens beside the prompt's, and some among them. Twice is the harmless mistake.
  const read = usage.prompt_tokens + (usage.prompt_tokens_details?.cached_tokens ?? 0) +
    usage.cache_read_input_tokens + usage.cache_creation_input_tokens;
  if (system_fingerprint === "fp_ollama" && fillsWindow(usage.prompt_tokens)) return true;
  // A gateway may hide Ollama's name. Servers that give their own, or details of the count, refuse a long prompt.
  const nameless = !system_fingerprint && !usage.prompt_tokens_details;
  if (nameless && fillsWindow(read) && prompt.length > read * USUAL_CHARACTERS_A_TOKEN) return true;
  return read < prompt.length / 2 && read < (prompt.match(WORD)?.length ?? 0) * TOKENS_A_WORD;
}

/** Ollama cuts a prompt to its window, or to half of it and two more. Windows are powers of two, from 2,048. */
function fillsWindow(tokens: number): boolean {
  const window = 2 ** Math.round(Math.log2(tokens));
  return window >= 2048 && [-1, 0, 2].includes(tokens - window);
}
