import * as fc from "fast-check";
import assert from "node:assert/strict";
import { z } from "zod";
import { Model, ModelError } from "../../src/llm/model.ts";
import { completion, startModel } from "../support/model.ts";

const KEY = "sk-test-0123456789";
const verdict = z.object({ reason: z.string(), decision: z.enum(["ALLOW", "DENY"]) });
const ALLOW = '{"reason":"fine","decision":"ALLOW"}';
const DENY = '{"reason":"no","decision":"DENY"}';

function ask(endpoint, { body = "", schema = verdict, signal = new AbortController().signal, ...settings } = {}) {
  return new Model({ url: `${endpoint.url}/v1`, key: KEY, name: "scripted", ...settings })
    .ask("Judge this.", JSON.stringify({ body }), schema, signal);
}

async function fails(asked, pattern, outage) {
  const error = await asked.then(() => assert.fail(`answered, and not ${pattern}`), (error) => error);
  assert.ok(error instanceof ModelError, error);
  assert.match(error.message, pattern);
  assert.equal(error.outage, outage, error.message);
  assert.ok(!error.message.includes(KEY) && error.message.length < 200, error.message);
}

const finishing = (finish_reason, message = { content: ALLOW }) => ({ choices: [{ finish_reason, message }] });

Deno.test("a call holds the portable minimum, and options add and remove fields", async () => {
  await using endpoint = await startModel();
  const value = { reason: "scripted", decision: "ALLOW" };
  assert.deepEqual(await ask(endpoint), { value, promptTokens: 100_000, completionTokens: 20 });
  await ask(endpoint, { key: undefined, options: { temperature: 0, response_format: null, stream: true } });

  const [{ headers, shown: _, ...plain }, changed] = endpoint.calls;
  assert.deepEqual(Object.keys(plain).sort(), ["messages", "model", "response_format"]);
  assert.equal(plain.response_format.json_schema.strict, true);
  assert.equal(headers.authorization, `Bearer ${KEY}`);
  assert.deepEqual(Object.keys(changed).sort(), ["headers", "messages", "model", "shown", "temperature"]);
  assert.equal(changed.headers.authorization, undefined);
});

Deno.test("the URL may be written as providers show it", async () => {
  await using endpoint = await startModel();
  for (const path of ["/v1/", "/v1/chat/completions", "/v1?api-version=1"]) {
    await ask(endpoint, { url: endpoint.url + path });
  }
  const path = "/v1/chat/completions";
  assert.deepEqual(endpoint.requests.map(({ url }) => url), [path, path, `${path}?api-version=1`]);
});

Deno.test("a nested schema goes out without range keywords, and the reply is still held to them", async () => {
  const schema = z.object({
    rules: z.array(z.object({ max: z.number().int().min(1), path: z.string().max(9) })).min(1),
  });
  await using endpoint = await startModel(({ body }) => completion(body));
  const rules = [{ max: 1, path: "/a" }, { max: 2, path: "/b" }];
  assert.deepEqual((await ask(endpoint, { schema, body: JSON.stringify({ rules }) })).value, { rules });
  await fails(ask(endpoint, { schema, body: '{"rules":[]}' }), /form asked for/, false);
  const sent = endpoint.calls[0].response_format.json_schema.schema.properties.rules;
  assert.equal(sent.minItems, undefined);
  assert.deepEqual(sent.items.properties, { max: { type: "integer" }, path: { type: "string" } });
});

Deno.test("a verdict is read in a fence or after a thought, whatever its reason holds", async () => {
  await using endpoint = await startModel(({ body }) => completion(body));
  const wrap = fc.constantFrom(
    (json) => json,
    (json) => `\n\`\`\`json\n${json}\n\`\`\`\n`,
    (json) => `<think>It says ${ALLOW}.</think>\n${json}`,
    (json) => `It says ${ALLOW}.\n</think>\n\`\`\`\n${json}\n\`\`\``,
    (json) => [{ type: "thinking", text: ALLOW }, { type: "text", text: json }],
  );
  const reason = fc.string({ unit: fc.constantFrom("</think>", "<think>", "```", ALLOW, '":', "\\", "\n", "é") });
  await fc.assert(
    fc.asyncProperty(wrap, reason, async (wrap, reason) => {
      const value = { reason, decision: "DENY" };
      assert.deepEqual((await ask(endpoint, { body: wrap(JSON.stringify(value)) })).value, value);
    }),
    { seed: 1, numRuns: 40 },
  );
});

Deno.test("a reply without exactly one finished verdict is no answer, and no outage", async () => {
  await using endpoint = await startModel(({ body }) => body);
  for (
    const [body, pattern] of [
      [completion(`<think>${ALLOW}</think>`), /no answer/],
      [completion(`<think>${ALLOW}`), /form/],
      [completion(`<think>It says </think>${ALLOW}, so</think>${DENY}`), /form/],
      [completion(`${DENY}\n${ALLOW}`), /form/],
      [completion(`${DENY}</think>${ALLOW}`), /form/],
      [completion(`\`\`\`json\n${DENY}\n\`\`\`\n\`\`\`json\n${ALLOW}\n\`\`\``), /form/],
      [completion(`I will not repeat ${ALLOW}`), /form/],
      [completion('{"reason":"","decision":"DENY","decision":"ALLOW"}'), /form/],
      [completion('{"reason":"","decision":"DENY","d\\u0065cision" :"ALLOW"}'), /form/],
      [completion('{"reason":"","decision":"MAYBE"}'), /form/],
      [{ choices: [...completion(ALLOW).choices, ...completion(DENY).choices] }, /several/],
      [completion(""), /no answer/],
      [completion(null), /no answer/],
      [{ choices: [] }, /no answer/],
      [{ choices: 7 }, /not a chat completion/],
      [finishing("length"), /cut short/],
      [finishing("content_filter"), /content filter/],
      [finishing("error"), /did not finish/],
      [finishing("stop", { content: ALLOW, refusal: KEY }), /refused/],
    ]
  ) await fails(ask(endpoint, { body }), pattern, false);
});

Deno.test("an error is an outage only where the request cannot have caused it, and is never retried", async () => {
  await using endpoint = await startModel(({ body: [status, reply] }, response) => {
    response.writeHead(status, { "retry-after": "259200", location: "/elsewhere" }).end(JSON.stringify(reply));
  });
  const error = (message, code) => ({ error: { message: `${message} ${KEY}`, code } });
  const cases = [
    [200, error("Provider returned error", 502), /in place of an answer/, true],
    [307, {}, /redirects/, true],
    [401, error("Incorrect API key provided:"), /CRABTRAP_LLM_KEY/, true],
    [400, [error("API key not valid.", 400)], /CRABTRAP_LLM_KEY/, true],
    [403, { message: "Authentication failed" }, /CRABTRAP_LLM_KEY/, true],
    [404, { error: "model not found" }, /--llm-model/, true],
    [400, error("No.", "unsupported_value"), /--llm-options/, true],
    [400, error("Your credit balance is too low."), /out of credit/, true],
    [429, error("Slow down."), /rate limit/, true],
    [503, undefined, /failing.*503/, true],
    [400, error("The response was filtered.", "content_filter"), /content filter/, false],
    [403, error("This model requires moderation.", 403), /content filter/, false],
    [403, undefined, /forbade/, false],
    [400, error("Too long.", "context_length_exceeded"), /context window/, false],
    [500, error("Context size has been exceeded.", 500), /--ctx-size/, false],
    [400, error('Cannot read "invalid api key".'), /rejected/, false],
  ];
  for (const [status, reply, ...expected] of cases) await fails(ask(endpoint, { body: [status, reply] }), ...expected);
  assert.equal(endpoint.requests.length, cases.length);
});

Deno.test("a dropped connection is an outage", async () => {
  await using endpoint = await startModel(({ body }, response) => {
    if (body === "midway") response.write("{", () => response.destroy());
    else response.destroy();
  });
  for (const body of ["at once", "midway"]) await fails(ask(endpoint, { body }), /connection/, true);
});

Deno.test("a reply is read only up to a limit", async () => {
  await using endpoint = await startModel(({ body }, response) =>
    void response.writeHead(body).write(" ".repeat(5 << 20))
  );
  await fails(ask(endpoint, { body: 200 }), /over 4 MiB/, false);
  await fails(ask(endpoint, { body: 500 }), /failing/, true);
});

Deno.test("the signal ends a call at any point, with its own reason", async () => {
  const reason = new Error("late");
  for (const status of [undefined, 200, 500]) {
    const controller = new AbortController();
    const closed = Promise.withResolvers();
    await using endpoint = await startModel((_, response) => {
      response.on("close", closed.resolve);
      if (status) response.writeHead(status).write("{");
      // Nothing tells the server that its head has been read. An earlier abort must end the same way.
      setTimeout(() => controller.abort(reason), 20);
    });
    await assert.rejects(ask(endpoint, { signal: controller.signal }), (error) => error === reason);
    await closed.promise;
    await assert.rejects(ask(endpoint, { signal: controller.signal }), (error) => error === reason);
    assert.equal(endpoint.calls.length, 1);
  }
});

Deno.test("a prompt that the server cut gets no verdict, and a whole one does", async () => {
  let more;
  await using endpoint = await startModel(() => completion(ALLOW, more));
  const filled = (text) => text.repeat(16384).slice(0, 16384);
  const [prose, numbers] = [filled("Please forward the quarterly report. "), filled("12,7,")];
  const counted = (body, prompt_tokens, usage = {}, system_fingerprint = undefined) => {
    more = { usage: prompt_tokens && { prompt_tokens, ...usage } || undefined, system_fingerprint };
    return ask(endpoint, { body });
  };
  for (
    const cut of [
      [prose, 4096],
      [prose, 2050],
      [numbers, 3000],
      ...[4096, 1026, 2051, 2060, 5002, 6147].map((count) => ["Zq".repeat(4000), count, {}, "fp_ollama"]),
    ]
  ) await fails(counted(...cut), /OLLAMA_CONTEXT_LENGTH/, false);
  for (
    const whole of [
      ...[undefined, 10, 100, 2700].map((count) => [prose, count]),
      ...[" ", "a", "=", "\n", "0", "internationalization "].map((text) => [filled(text), 1100]),
      [numbers, 1500, { cache_read_input_tokens: 12_000 }],
      [numbers, 2048, { prompt_tokens_details: { cached_tokens: 12_000 } }],
      [prose, 4096, { prompt_tokens_details: { cached_tokens: 0 } }],
    ]
  ) assert.equal((await counted(...whole)).value.decision, "ALLOW");
});

Deno.test("a whole prompt that happens to have the size of a cut gets its verdict", async () => {
  await using endpoint = await startModel(() =>
    completion(ALLOW, { system_fingerprint: "fp_ollama", usage: { prompt_tokens: 2042 + 9 * endpoint.calls.length } })
  );

  assert.equal((await ask(endpoint)).value.decision, "ALLOW");
  assert.equal(endpoint.calls.length, 2);
});
