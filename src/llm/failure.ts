/** Why a call failed. Agents see these messages, so an endpoint's own text is matched and never repeated. */
import * as z from "zod";

/** There is no usable answer. In an outage the endpoint is at fault; otherwise the prompt may be. */
export class ModelError extends Error {
  constructor(message: string, readonly outage: boolean) {
    super(message);
  }
}

export const WIDEN_WINDOW = "raise it (OLLAMA_CONTEXT_LENGTH, llama.cpp's --ctx-size, vLLM's --max-model-len)";
export const FILTERED = "the endpoint's content filter stopped the call; allow such requests by a rule";
const OVERFLOW = `the prompt is longer than the model's context window; ${WIDEN_WINDOW}`;
const BAD_KEY = "the endpoint refused the key; check CRABTRAP_LLM_KEY";
const BAD_MODEL = "the endpoint has no such model or path; check --llm-model and --llm-url";
const BAD_FIELD = "the endpoint does not take a field of the call; change or remove it with --llm-options";
const NO_CREDIT = "the account is out of credit; top it up";
const BAD_LOGIN = "the parent proxy refused the call; check --upstream-proxy and its login";

type Known = [pattern: RegExp, message: string];

const CAUSED_BY_CONTENT: Known[] = [
  [/context.(length|size|window)|(prompt|input) is too long|input token count|maximum model length/i, OVERFLOW],
  [/content.?(filter|policy|management)|moderation|flagged|guardrail|invalid_prompt/i, FILTERED],
];

/** An error may quote the request, so these match only at the start of its code or message. */
const CAUSED_BY_SETTINGS: Known[] = [
  [
    /^(invalid.api.key|incorrect api key|api key (not valid|expired)|please pass a valid api key|authentication)/i,
    BAD_KEY,
  ],
  [/^(model_not_found|invalid model|the provided model identifier is invalid|\S+ is not a valid model)/i, BAD_MODEL],
  [/^(your credit balance is too low|insufficient.(quota|credits|balance))/i, NO_CREDIT],
  [/^(unsupported|unknown).(parameter|value)/i, BAD_FIELD],
];

const BY_STATUS: Record<number, [message: string, outage: boolean]> = {
  200: ["the endpoint sent an error in place of an answer; see its log or status page", true],
  401: [BAD_KEY, true],
  402: [NO_CREDIT, true],
  // A firewall in front of the endpoint answers the same to text that looks like an attack.
  403: ["the endpoint forbade the call; check the rights of CRABTRAP_LLM_KEY, and any filter before the model", false],
  404: [BAD_MODEL, true],
  405: [BAD_MODEL, true],
  407: [BAD_LOGIN, true],
  413: [OVERFLOW, false],
  429: ["the account is over its rate limit or quota; raise it, or decide more by rules", true],
};

const text = z.string().catch("");
const errorSchema = z.object({ code: text, type: text, message: text });

/** The failure that a reply with this status and parsed body stands for. */
export function refusal(status: number, body: unknown): ModelError {
  const failure = (message: string, outage: boolean) => new ModelError(`${message} (HTTP ${status})`, outage);
  const words = wordsOf(body);
  const among = (known: Known[]) => known.find(([pattern]) => words.some((word) => pattern.test(word)))?.[1];
  // Some servers report a long or filtered prompt with 500, or even with 200.
  const content = status !== 401 && status !== 429 && among(CAUSED_BY_CONTENT);
  if (content) return failure(content, false);
  const setting = among(CAUSED_BY_SETTINGS);
  if (setting) return failure(setting, true);
  if (status in BY_STATUS) return failure(...BY_STATUS[status]);
  if (status >= 500) return failure("the endpoint is failing; see its log or status page", true);
  if (status >= 300 && status < 400) return failure("the endpoint redirects; give its final URL to --llm-url", true);
  return failure("the endpoint rejected the call; check --llm-model and --llm-options", false);
}

/** Gemini wraps its error in a list, and some servers give it bare or as a string. */
function wordsOf(body: unknown): string[] {
  const first = Array.isArray(body) ? body[0] : body;
  const error = first?.error ?? first;
  return typeof error === "string" ? [error] : Object.values(errorSchema.safeParse(error).data ?? {});
}

const CONNECTION_CAUSES: Known[] = [
  [/tunnel/i, BAD_LOGIN],
  [/certificate/i, "the endpoint's certificate is not trusted; check --llm-url, or name its CA with --upstream-ca"],
  [/dns error/i, "the endpoint's name does not resolve; check --llm-url and --upstream-proxy"],
  [/refused/i, "the connection was refused; start the endpoint, or check --llm-url and --upstream-proxy"],
];

/** The failure of a call that got no whole reply. */
export function unreachable(error: unknown): ModelError {
  const causes = [];
  for (let cause = error; cause instanceof Error; cause = cause.cause) {
    if (cause instanceof ModelError) return cause;
    causes.push(cause.message.replace(/https?:\/\/\S+/g, ""));
  }
  const said = causes.join(" ");
  const known = CONNECTION_CAUSES.find(([pattern]) => pattern.test(said))?.[1];
  return new ModelError(known ?? "the connection to the endpoint failed; check that it is up, and --llm-url", true);
}
