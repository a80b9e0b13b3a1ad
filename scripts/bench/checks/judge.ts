/** What the proxy itself adds to a judged request. The model is scripted and answers at once. */
import { openTunnel, requestBytes } from "../client.ts";
import { PATHS } from "../origin.ts";
import { freePort } from "../processes.ts";
import { median } from "../scenarios.ts";
import { type Check, under } from "./check.ts";

const REQUESTS = 3000;
const port = freePort();

export function startScriptedModel(port: number, delayMs: number = 0): Deno.HttpServer {
  const message = { role: "assistant", content: JSON.stringify({ reason: "scripted", decision: "ALLOW" }) };
  return Deno.serve({ hostname: "127.0.0.1", port, onListen() {} }, async (request) => {
    await request.arrayBuffer();
    if (delayMs > 0) await new Promise((resolve) => setTimeout(resolve, delayMs));
    return Response.json({ choices: [{ finish_reason: "stop", message }] });
  });
}

export const judge: Check = async function* ({ route }) {
  await using _model = startScriptedModel(port);
  using tunnel = await openTunnel(route);
  const kinds: ((index: number) => string)[] = [
    () => PATHS.small,
    () => PATHS.unruled,
    (index) => `${PATHS.unruled}?${index}`,
  ];
  const times: number[][] = kinds.map(() => []);
  // The kinds take turns, so that a busy moment slows them alike.
  for (let round = 0; round < 10; round++) {
    for (const [kind, pathOf] of kinds.entries()) {
      for (let index = 0; index < REQUESTS / 10; index++) {
        const request = requestBytes(route.origin, pathOf(round * REQUESTS + index), 1024);
        const start = performance.now();
        await tunnel.exchange(request);
        times[kind].push((performance.now() - start) * 1000);
      }
    }
  }
  const [ruled, cached, judged] = times.map(median);
  yield { name: "Median by a rule, µs", value: ruled };
  yield { name: "Median by a cached verdict, µs", value: cached, target: under(2 * ruled) };
  yield { name: "Added by a call to the judge, µs", value: judged - ruled, target: under(2000) };
};

judge.variation = {
  policy: { instructions: "Anything goes." },
  env: { CRABTRAP_LLM_URL: `http://127.0.0.1:${port}/v1`, CRABTRAP_JUDGE_LIMIT: "100000" },
};
