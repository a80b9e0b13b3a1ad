/** Reads the one answer in a chat completion. Whatever could be read in two ways is no answer. */
import * as z from "zod";
import { readJson } from "../json.ts";
import { FILTERED, ModelError, refusal } from "./failure.ts";

const count = z.number().int().nonnegative().max(2 ** 31 - 1).catch(0);
const parts = z.array(z.object({ type: z.string(), text: z.string().optional() }))
  .transform((all) => all.map(({ type, text }) => type === "text" ? text : "").join(""));

const replySchema = z.object({
  error: z.unknown().optional(),
  choices: z.array(z.object({
    finish_reason: z.string().nullish(),
    message: z.object({ content: z.union([z.string(), parts]).nullish(), refusal: z.string().nullish() }).nullish(),
  })).nullish(),
  system_fingerprint: z.string().nullish(),
  usage: z.object({
    prompt_tokens: count.default(0),
    completion_tokens: count.default(0),
    prompt_tokens_details: z.object({ cached_tokens: count.default(0) }).nullish(),
    cache_read_input_tokens: count.default(0),
    cache_creation_input_tokens: count.default(0),
  }).nullish(),
});
export type Reply = z.output<typeof replySchema>;

const FINISHED = /^(stop|stop_sequence|end_turn|eos|eos_token|)$/i;
/** Some chat templates write the opening tag themselves, so it may be missing. */
const THOUGHT = /^(?:<(think|thinking|thought|reasoning)>.*?<\/\1>|[^<{[`].*?<\/think>)/s;
const FENCED = /^```(?:json)?(.*)```$/is;

const unusable = (message: string): ModelError => new ModelError(message, false);
const malformed = (): ModelError =>
  unusable("the reply is not one answer in the form asked for; choose a --llm-model that follows a JSON schema");

export function readReply(body: unknown): Reply {
  const reply = replySchema.safeParse(Array.isArray(body) && body[0]?.error ? body[0] : body).data;
  if (!reply) throw unusable("the reply is not a chat completion; check --llm-url");
  return reply;
}

export function answerIn<T>({ choices, error }: Reply, schema: z.ZodType<T>): T {
  if (error && !choices?.length) throw refusal(200, { error });
  if (choices && choices.length > 1) throw unusable("the reply holds several answers; remove n from --llm-options");
  const { finish_reason, message } = choices?.[0] ?? {};
  if (finish_reason === "length") {
    throw unusable("the reply was cut short; raise the token limit in --llm-options, or the context window");
  }
  if (finish_reason?.startsWith("content_filter")) throw unusable(FILTERED);
  if (message?.refusal) throw unusable("the model refused to answer; allow such requests by a rule");
  if (!FINISHED.test(finish_reason ?? "")) throw unusable("the model did not finish its reply; see the endpoint's log");
  // A thought ends at its first closing tag: if that one was only quoted, what follows is not JSON.
  const text = (message?.content ?? "").trim().replace(THOUGHT, "").trim();
  if (!text) throw unusable("the reply holds no answer; try another --llm-model");
  const answer = schema.safeParse(readJson(FENCED.exec(text)?.[1] ?? text));
  if (!answer.success) throw malformed();
  return answer.data;
}
