/** The model and the judge that the settings call for. The SDK is slow to load, so it is loaded only then. */
import * as z from "zod";
import type { Judge } from "../decide/judge/judge.ts";
import { UserError } from "../errors.ts";
import { DEFAULT_MODEL, DEFAULT_URL, optionsFor } from "../llm/defaults.ts";
import type { Model } from "../llm/model.ts";
import { isLoopback, listsHost } from "../policy/addresses.ts";
import { readUrl, type Url } from "../request/url.ts";
import type { Settings } from "./settings.ts";

/** `OPENAI_API_KEY` switches nothing on: it is often the agent's own, and traffic must not leave unasked. */
export async function openModel(settings: Settings): Promise<Model | undefined> {
  const key = Deno.env.get("CRABTRAP_LLM_KEY")?.trim() || undefined;
  if (!settings.llmUrl && !key) return undefined;
  const { llmUrl: url = DEFAULT_URL, llmModel: name = DEFAULT_MODEL } = settings;
  if (readUrl(url).fault) {
    throw new UserError("--llm-url must be a URL such as http://127.0.0.1:11434/v1, without a login.");
  }
  const { Model } = await import("../llm/model.ts");
  return new Model({
    url,
    key,
    name,
    headers: readHeaders(Deno.env.get("CRABTRAP_LLM_HEADERS")?.trim() || undefined),
    options: optionsFor(name, readOptions(settings.llmOptions)),
    proxy: await parentFor(readUrl(url), settings),
  });
}

/** Only live traffic is `capped`: the cap is there to stop an agent from running up a bill. */
export async function openJudge(settings: Settings, capped: boolean = false): Promise<Judge | undefined> {
  const deadlineMs = positive(settings.judgeTimeout ?? "30", "--judge-timeout") * 1000;
  const callsAMinute = capped ? positive(settings.judgeLimit ?? "1000", "--judge-limit") : Infinity;
  const model = await openModel(settings);
  return model && new (await import("../decide/judge/judge.ts")).Judge(model, { deadlineMs, callsAMinute });
}

function positive(text: string, flag: string): number {
  if (Number(text) > 0 && Number(text) <= 1e6) return Number(text);
  throw new UserError(`${flag} takes a number above 0 and up to 1000000, not "${text}".`);
}

function readOptions(text: string = "{}"): Record<string, unknown> {
  try {
    return z.record(z.string(), z.unknown()).parse(JSON.parse(text));
  } catch {
    throw new UserError('--llm-options must be a JSON object, such as {"temperature":0}.');
  }
}

/** They may hold a key, so they have no flag, and no error quotes them. */
function readHeaders(text: string = "{}"): Record<string, string> {
  try {
    return Object.fromEntries(new Headers(z.record(z.string(), z.string()).parse(JSON.parse(text))));
  } catch {
    throw new UserError(
      'CRABTRAP_LLM_HEADERS must be a JSON object of headers, such as {"anthropic-workspace-id":"ID"}.',
    );
  }
}

/** The parent proxy for a call of our own, unless its host is local or bypassed. */
export async function parentFor(
  { host, port }: Url,
  { upstreamProxy, upstreamBypass }: Settings,
): Promise<string | undefined> {
  if (!upstreamProxy || isLoopback(host)) return undefined;
  const { readParent } = await import("../upstream/parent.ts");
  if (listsHost(readParent(upstreamProxy, upstreamBypass).bypass, host, port)) return undefined;
  return upstreamProxy.includes("://") ? upstreamProxy : `http://${upstreamProxy}`;
}
