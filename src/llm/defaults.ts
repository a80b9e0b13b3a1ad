/** The default model, with the settings that OpenAI's guides give for work such as a judge's. */
export const DEFAULT_URL = "https://api.openai.com/v1";
export const DEFAULT_MODEL = "gpt-6-luna";

/** Other models get only what is `given`, since endpoints refuse fields that they do not know. */
export function optionsFor(model: string, given: Record<string, unknown>): Record<string, unknown> {
  if (model !== DEFAULT_MODEL) return given;
  const { reasoning_effort = "none" } = given;
  return {
    reasoning_effort,
    // It refuses a temperature while it reasons.
    ...reasoning_effort === "none" && { temperature: 0 },
    // Left to itself it pays to cache each whole prompt, whose end never comes again.
    prompt_cache_options: { mode: "explicit" },
    ...given,
  };
}
