/** The calls that carry a prompt to a well-known model API. An upload of a file is not one of them. */
import type { Url } from "./url.ts";

const OPENAI_STYLE =
  /\/(?:responses(?:\/compact|\/input_tokens)?|completions|embeddings|moderations|messages|realtime)$/;
const GOOGLE_STYLE = /:(?:(?:stream)?(?:generateContent|rawPredict)|countTokens|(?:batch)?embedContents?|predict)$/i;

const APIS: [host: RegExp, path: RegExp][] = [
  [/^api\.anthropic\.com$/, /^\/v1\/(?:messages(?:\/count_tokens|\/batches)?|complete|chat\/completions)$/],
  [
    /^(?:(?:\w+\.)?api\.openai\.com|chatgpt\.com|openrouter\.ai|models\.github\.ai|ai-gateway\.vercel\.sh)$/,
    OPENAI_STYLE,
  ],
  [
    /^api\.(?:groq\.com|mistral\.ai|x\.ai|deepseek\.com|together\.(?:xyz|ai)|fireworks\.ai|perplexity\.ai|cerebras\.ai|moonshot\.ai|z\.ai)$/,
    OPENAI_STYLE,
  ],
  [/\.(?:githubcopilot\.com|openai\.azure\.com|services\.ai\.azure\.com)$/, OPENAI_STYLE],
  [/^api\.cohere\.(?:com|ai)$/, /\/(?:chat|embed|rerank|completions)$/],
  [/^(?:generativelanguage|cloudcode-pa|(?:[a-z\d-]{1,40}-)?aiplatform)\.googleapis\.com$/, GOOGLE_STYLE],
  [/^generativelanguage\.googleapis\.com$/, OPENAI_STYLE],
  [/^bedrock-runtime(?:-fips)?\.[a-z]{2}(?:-[a-z]+){1,2}-\d\.amazonaws\.com$/, /^\/(?:model|openai)\//],
];

const ANY_HOST = new RegExp(APIS.map(([host]) => host.source).join("|"));

export function isModelCall({ scheme, host, path }: Url): boolean {
  return scheme === "https" && ANY_HOST.test(host) && APIS.some((api) => api[0].test(host) && api[1].test(path));
}
