/** The model and the judge that the settings call for. The SDK is slow to load, so it is loaded only then. */
import { UserError } from "../errors.ts";
import type { Judge } from "../judge/judge.ts";
import type { Model } from "../llm/model.ts";
import type { Settings } from "./settings.ts";

const DEFAULT_URL = "https://api.openai.com/v1";
const DEFAULT_MODEL = "gpt-6-luna";

/** `OPENAI_API_KEY` switches nothing on: it is often the agent's own, and traffic must not leave unasked. */
export async function openModel({ llmUrl, llmModel }: Settings): Promise<Model | undefined> {
  const key = Deno.env.get("CRABTRAP_LLM_KEY")?.trim() || undefined;
  if (!llmUrl && !key) return undefined;
  if (llmUrl && !/^https?:$/.test(URL.parse(llmUrl)?.protocol ?? "")) {
    throw new UserError("--llm-url must be a URL such as http://127.0.0.1:11434/v1.");
  }
  const { Model } = await import("../llm/model.ts");
  return new Model({ url: llmUrl ?? DEFAULT_URL, key, name: llmModel ?? DEFAULT_MODEL });
}

export async function openJudge(settings: Settings): Promise<Judge | undefined> {
  const model = await openModel(settings);
  return model && new (await import("../judge/judge.ts")).Judge(model);
}
