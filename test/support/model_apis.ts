/**
 * Scripted model APIs, as handlers for `startInternet`. A script is a list of steps. A string is a command for the
 * agent's shell tool, `{ tool, input }` calls any tool, and `{ say }` ends the turn. A step may also be a function of
 * the results so far, and may wait. Each handler's `results` has what the agent's tools gave back.
 */
const USAGE = { input_tokens: 100, output_tokens: 10 };

/** The shell tools of Claude Code, opencode, OpenClaw, Codex and Gemini CLI, with their input for a command. */
const SHELLS = {
  Bash: (command) => ({ command }),
  bash: (command) => ({ command, description: "Runs a command" }),
  exec: (command) => ({ command, yieldMs: 100_000 }),
  exec_command: (cmd) => ({ cmd, yield_time_ms: 30_000 }),
  run_shell_command: (command) => ({ command }),
};

function scripted(script, handle) {
  const handler = (request) =>
    handle(request, async (tools, results) => {
      const shell = tools.find((name) => Object.hasOwn(SHELLS, name));
      // Agents make side calls too, such as for a title.
      if (!shell) return { say: "OK" };
      handler.results = results;
      const written = script[results.length] ?? { say: "All done." };
      const step = typeof written === "function" ? await written(results) : written;
      const call = typeof step === "string" ? { tool: shell, input: SHELLS[shell](step) } : step;
      return { ...call, id: `call_${results.length}` };
    });
  handler.results = [];
  return handler;
}

const textOf = (content) => typeof content === "string" ? content : content.map(({ text }) => text).join("\n");

function events(list) {
  const lines = list.map((event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
  return new Response(lines.join(""), { headers: { "Content-Type": "text/event-stream" } });
}

export const anthropicApi = (script = []) =>
  scripted(script, async ({ url, json }, next) => {
    if (url.pathname === "/api/hello") return Response.json({ message: "hello" });
    if (url.pathname === "/api/web/domain_info") return Response.json({ can_fetch: true });
    if (url.pathname === "/v1/messages/count_tokens") return Response.json({ input_tokens: 100 });
    if (url.pathname !== "/v1/messages") return undefined;
    const results = json.messages.flatMap(({ content }) => content).filter(({ type }) => type === "tool_result");
    const { say, id, tool, input } = await next(
      (json.tools ?? []).map(({ name }) => name),
      results.map(({ content }) => textOf(content)),
    );
    const block = tool ? { type: "tool_use", id, name: tool, input } : { type: "text", text: say };
    const message = { id: `msg_${crypto.randomUUID()}`, type: "message", role: "assistant", model: json.model };
    const end = { stop_reason: tool ? "tool_use" : "end_turn", stop_sequence: null };
    if (!json.stream) return Response.json({ ...message, content: [block], ...end, usage: USAGE });
    const delta = tool
      ? { type: "input_json_delta", partial_json: JSON.stringify(input) }
      : { type: "text_delta", text: say };
    return events([
      { type: "message_start", message: { ...message, content: [], usage: { ...USAGE, output_tokens: 1 } } },
      { type: "content_block_start", index: 0, content_block: { ...block, ...tool ? { input: {} } : { text: "" } } },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: end, usage: USAGE },
      { type: "message_stop" },
    ]);
  });

const CHATGPT_ACCOUNTS = {
  accounts: [{ id: "acc", workspace_backend_origin: "https://chatgpt.com", account_routing_override: "NO_CONSTRAINT" }],
};

/** The Responses API, at api.openai.com or under chatgpt.com, over HTTPS and WebSocket. */
export function openaiApi(script = []) {
  /** Over a WebSocket, a call holds only what is new since the response that it names. */
  const inputs = new Map();
  const handler = scripted(script, async ({ method, url, json }, next) => {
    if (url.pathname === "/backend-api/wham/accounts/check") return Response.json(CHATGPT_ACCOUNTS);
    if (url.pathname === "/backend-api/codex/models") return Response.json({ models: [] });
    if (method !== "POST" || !url.pathname.endsWith("/responses")) return undefined;
    const response = { id: `resp_${crypto.randomUUID()}`, model: json.model };
    const input = [...inputs.get(json.previous_response_id) ?? [], ...json.input];
    inputs.set(response.id, input);
    const offered = [json, ...input].flatMap(({ tools = [] }) => tools).flatMap((tool) => tool.tools ?? tool);
    const output = json.generate === false ? [] : [outputItem(
      await next(
        offered.some(({ name }) => name === "exec") ? ["exec_command"] : [],
        input.filter(({ type }) => type === "custom_tool_call_output").map(({ output }) => textOf(output)),
      ),
    )];
    return events([
      { type: "response.created", response },
      ...output.map((item) => ({ type: "response.output_item.done", output_index: 0, item })),
      { type: "response.completed", response: { ...response, output, usage: { ...USAGE, total_tokens: 110 } } },
    ]);
  });
  handler.onSocket = (socket, { url }) =>
    socket.on("message", async (message) => {
      const response = await handler({ method: "POST", url, json: JSON.parse(message) });
      for (const event of (await response.text()).match(/(?<=^data: ).*/gm)) socket.send(event);
    });
  return handler;
}

/** Codex's models call every tool from a script. */
function outputItem({ say, id, tool, input }) {
  if (!tool) return { type: "message", id: "msg_1", role: "assistant", content: [{ type: "output_text", text: say }] };
  const script = `text((await tools.${tool}(${JSON.stringify(input)})).output)`;
  return { type: "custom_tool_call", call_id: id, name: "exec", input: script };
}

export const geminiApi = (script = []) =>
  scripted(script, async ({ url, json }, next) => {
    const [, modelVersion, call] = /\/models\/(.+):(\w+)$/.exec(url.pathname) ?? [];
    if (!call) return undefined;
    if (call === "countTokens") return Response.json({ totalTokens: 100 });
    const { say, tool, input } = await next(
      (json.tools ?? []).flatMap(({ functionDeclarations = [] }) => functionDeclarations).map(({ name }) => name),
      json.contents.flatMap(({ parts }) => parts).flatMap(({ functionResponse }) => functionResponse?.response ?? [])
        .map(({ output, error }) => output ?? error),
    );
    const parts = [tool ? { functionCall: { name: tool, args: input } } : { text: say }];
    const reply = {
      candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }],
      usageMetadata: { promptTokenCount: 100, candidatesTokenCount: 10, totalTokenCount: 110 },
      modelVersion,
    };
    return call === "streamGenerateContent" ? events([reply]) : Response.json(reply);
  });
