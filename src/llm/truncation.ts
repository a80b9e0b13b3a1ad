/** Tells from a reply's token count that the server dropped part of the prompt, as Ollama does without a word. */
import type { Reply } from "./reply.ts";

/** No real window is smaller, so a smaller count is a placeholder. */
const SMALLEST_WINDOW = 1024;
const USUAL_CHARACTERS_A_TOKEN = 4;
/** A word or a number takes a token at least, however well the text compresses. `\n` and `'s` may not. */
const WORD = /(?<![\\'a-z\x80-\uffff])[a-z\x80-\uffff]+|\d+/gi;
/** Leaves room for the few tokens that span words. */
const TOKENS_A_WORD = 0.8;
/** Ollama keeps the first `num_keep` tokens, 4 or for some models 24, and a start token; half of them add to the cut. */
const MAX_PAST_HALF = 13;

/** The count is too low for the prompt's words. */
export function wasTruncated(prompt: string, reply: Reply): boolean {
  const read = tokensRead(reply);
  return (reply.usage?.prompt_tokens ?? 0) >= SMALLEST_WINDOW &&
    read < prompt.length / 2 && read < (prompt.match(WORD)?.length ?? 0) * TOKENS_A_WORD;
}

/** The count is one to which Ollama cuts, which a whole prompt can also have by chance. */
export function mayBeTruncated(prompt: string, reply: Reply): boolean {
  const { usage, system_fingerprint } = reply;
  if (!usage || !isSizeOfCut(usage.prompt_tokens)) return false;
  // A gateway may hide Ollama's name. Servers that give their own, or details of the count, refuse a long prompt.
  const nameless = !system_fingerprint && !usage.prompt_tokens_details;
  return system_fingerprint === "fp_ollama" ||
    (nameless && prompt.length > tokensRead(reply) * USUAL_CHARACTERS_A_TOKEN);
}

/** Some providers count cached tokens beside the prompt's, and some among them. Twice is the harmless mistake. */
function tokensRead({ usage }: Reply): number {
  if (!usage) return 0;
  return usage.prompt_tokens + (usage.prompt_tokens_details?.cached_tokens ?? 0) + usage.cache_read_input_tokens +
    usage.cache_creation_input_tokens;
}

/** A window, one less, or a little over half of one. People set windows in thousands, of 1,000 or of 1,024. */
function isSizeOfCut(tokens: number): boolean {
  const justPast = (step: number): boolean => tokens % step >= 2 && tokens % step <= MAX_PAST_HALF;
  return tokens >= SMALLEST_WINDOW &&
    (tokens % 1024 === 0 || (tokens + 1) % 1024 === 0 || (tokens + 1) % 1000 === 0 || justPast(512) || justPast(500));
}
