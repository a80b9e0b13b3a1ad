import { startOrigin } from "./origin.ts";

/** A chat completion whose message is this text. */
export const completion = (content, more = {}) => ({
  choices: [{ index: 0, finish_reason: "stop", message: { role: "assistant", content } }],
  usage: { prompt_tokens: 100_000, completion_tokens: 20 },
  ...more,
});

/**
 * A scripted endpoint. It tests our handling of a model, never a model's judgement.
 * `script(shown, response)` gets the last message, parsed. It returns "ALLOW", "DENY" or a whole reply, or nothing
 * where it answers through `response` itself.
 */
export async function startModel(script = () => "ALLOW") {
  const calls = [];
  const origin = await startOrigin({
    secure: false,
    host: "127.0.0.1",
    async respond(request, response, body) {
      const call = JSON.parse(body);
      const shown = JSON.parse(call.messages.at(-1).content);
      calls.push({ ...call, shown, headers: request.headers });
      const answer = await script(shown, response);
      if (answer === undefined) return;
      const reply = typeof answer === "string"
        ? completion(JSON.stringify({ reason: "scripted", decision: answer }))
        : answer;
      response.setHeader("content-type", "application/json").end(JSON.stringify(reply));
    },
  });
  return { ...origin, calls, env: { CRABTRAP_LLM_URL: `${origin.url}/v1`, CRABTRAP_LLM_MODEL: "scripted" } };
}
