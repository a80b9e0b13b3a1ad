/** The waits that a person notices: for a model's first word, and just after a start. */
import { Buffer } from "node:buffer";
import { setTimeout as delay } from "node:timers/promises";
import { openAuthority } from "../../../src/ca/authority.ts";
import { placeholderFor } from "../../../src/credentials/placeholder.ts";
import { placeholderKey } from "../../../src/credentials/vault.ts";
import { newToken, tokenHash } from "../../../src/policy/tokens.ts";
import { openTunnel, requestHead } from "../client.ts";
import { promptOf, promptRequest } from "../conversations.ts";
import { PATHS } from "../origin.ts";
import { median } from "../scenarios.ts";
import { type Check, compared, medianMs, under } from "./check.ts";
import { clientFor, direct, PORT, serveOwn } from "./own_origin.ts";

const SIZES = [["2 KB", 2000], ["200 KB", 200_000], ["2 MB", 2e6]] as const;
const ROUNDS = 31;
const BEGINNING = { type: "message_start", message: { model: "claude-sonnet-4-5", usage: { input_tokens: 50_000 } } };
const EVENT = Buffer.from(`event: message_start\ndata: ${JSON.stringify(BEGINNING)}\n\n`);
const FIRST_MS = 2000;
const token = newToken();
const secret = crypto.randomUUID();

/** Under the preset for Anthropic's API, with the key in the proxy. The stream goes on only once its event has come. */
export const firstByte: Check = async function* ({ route, home }) {
  let source: ReadableStreamDefaultController;
  await using _origin = serveOwn(route, "localhost", async (request) => {
    await request.bytes();
    const body = new ReadableStream({ start: (given) => (source = given).enqueue(EVENT) });
    return new Response(body, { headers: { "content-type": "text/event-stream" } });
  });
  const key = placeholderFor("BENCH_KEY", secret, placeholderKey(await openAuthority({ home })));
  const headers = { "content-type": "application/json", "x-api-key": key };
  using open = new DisposableStack();
  const clients = [direct(route), route].map((way) => open.use(clientFor(way)));
  for (const [size, bytes] of SIZES) {
    const times: number[][] = clients.map(() => []);
    for (let round = 0; round < ROUNDS; round++) {
      const body = new Uint8Array(promptOf(bytes, round));
      for (const [index, client] of clients.entries()) {
        const start = performance.now();
        const response = await fetch(`https://localhost:${PORT}/v1/messages`, {
          method: "POST",
          headers,
          body,
          client,
        });
        if (!response.ok) throw new Error(await response.text());
        for await (const _ of response.body!) {
          if (times[index].length > round) continue;
          times[index].push(performance.now() - start);
          source!.close();
        }
      }
    }
    yield* compared(`after a prompt of ${size}, ms`, times.map(median));
  }
};

firstByte.variation = {
  token,
  env: { BENCH_KEY: secret },
  policy: {
    use: [{ anthropic: { url: `https://localhost:${PORT}` } }],
    tokens: [tokenHash(token)],
    secrets: { BENCH_KEY: { hosts: ["localhost"], exclusive: false } },
    private: ["localhost"],
  },
};

/** A fresh proxy gets a 200 KB prompt and a small request in turn, with a pause of 10 ms. */
export const firstSeconds: Check = async function* (_, another) {
  for (const embedded of [false, true]) {
    await using crabtrap = await another({ installed: true, embedded });
    const { route, route: { origin } } = crabtrap;
    const requests = [promptRequest(origin, promptOf(200_000)), requestHead(origin, PATHS.small)];
    const start = performance.now();
    using tunnel = await openTunnel(route);
    await tunnel.exchange(requests[0]);
    const [first, later] = [performance.now() - start, [] as number[]];
    while (performance.now() - start < FIRST_MS) {
      await delay(10);
      later.push(...await medianMs(1, [() => tunnel.exchange(requests[(later.length + 1) % 2])]));
    }
    const database = embedded ? "embedded" : "server";
    yield { name: `the first tunnel and prompt, ${database}, ms`, value: first };
    yield { name: `the longest wait after it, ${database}, ms`, value: Math.max(...later), target: under(100) };
  }
};
