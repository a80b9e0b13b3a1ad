/** The kinds of load. To add one, add an entry to `SCENARIOS`. */
import type { Buffer } from "node:buffer";
import { openTunnel, requestBytes, type Route } from "./client.ts";
import { promptOf, promptRequest } from "./conversations.ts";
import { LARGE_BYTES, PATHS } from "./origin.ts";

/** What a load did. */
export interface Sample {
  /** The time that each request took, in milliseconds. */
  times: number[];
  seconds: number;
}

export interface Scenario {
  unit: string;
  lowerIsBetter?: true;
  load(route: Route, seconds: number): Promise<Sample>;
  figure(sample: Sample): number;
}

const PROMPT_BYTES = 200_000;
/** Each client goes round this many prompts, which are made before the load begins. */
const TURNS = 64;

type Prompt = (client: number, turn: number) => Buffer;

const growing: Prompt = (client, turn) => promptOf(PROMPT_BYTES * (0.8 + 0.4 * turn / TURNS), client * 40);
const unrelated: Prompt = (client, turn) => promptOf(PROMPT_BYTES, client * TURNS + turn);
const rate = ({ times, seconds }: Sample): number => times.length / seconds;
const megabytes = (sample: Sample): number => rate(sample) * LARGE_BYTES / 1e6;

export const SCENARIOS: Record<string, Scenario> = {
  requests: { unit: "requests/s", load: keptAlive(32, PATHS.small), figure: rate },
  latency: {
    unit: "median µs",
    lowerIsBetter: true,
    load: keptAlive(1, PATHS.small),
    figure: ({ times }) => median(times) * 1000,
  },
  conversations: { unit: "prompts/s", load: prompting(growing), figure: rate },
  held: { unit: "prompts/s", load: prompting(growing, PATHS.heldPrompt), figure: rate },
  prompts: { unit: "prompts/s", load: prompting(unrelated), figure: rate },
  tunnels: { unit: "tunnels/s", load: newTunnels(8, PATHS.small), figure: rate },
  download: { unit: "MB/s", load: keptAlive(1, PATHS.download), figure: megabytes },
  upload: { unit: "MB/s", load: keptAlive(1, PATHS.upload, LARGE_BYTES), figure: megabytes },
};

function keptAlive(clients: number, path: string, bodyBytes = 0): Scenario["load"] {
  return async (route, seconds) => {
    const request = requestBytes(route.origin, path, bodyBytes);
    using open = new DisposableStack();
    const tunnels = await Promise.all(Array.from({ length: clients }, async () => open.use(await openTunnel(route))));
    return await repeat(tunnels.map((tunnel) => () => tunnel.exchange(request)), seconds);
  };
}

function prompting(prompt: Prompt, path: string = PATHS.prompt): Scenario["load"] {
  return async (route, seconds) => {
    using open = new DisposableStack();
    const clients = await Promise.all([0, 1, 2, 3].map(async (client) => {
      const requests = Array.from(
        { length: TURNS },
        (_, turn) => promptRequest(route.origin, prompt(client, turn), undefined, path),
      );
      const tunnel = open.use(await openTunnel(route));
      let turn = 0;
      return () => tunnel.exchange(requests[turn++ % TURNS]);
    }));
    return await repeat(clients, seconds);
  };
}

function newTunnels(clients: number, path: string): Scenario["load"] {
  return (route, seconds) => {
    const request = requestBytes(route.origin, path);
    const once = async (): Promise<void> => {
      using tunnel = await openTunnel(route);
      await tunnel.exchange(request);
    };
    return repeat(Array(clients).fill(once), seconds);
  };
}

/** Each client repeats its step until the time is up. No request is cut off, so the count is exact. */
async function repeat(clients: (() => Promise<unknown>)[], seconds: number): Promise<Sample> {
  const times: number[] = [];
  const start = performance.now();
  await Promise.all(clients.map(async (step) => {
    for (let before = start; before < start + seconds * 1000;) {
      await step();
      const after = performance.now();
      times.push(after - before);
      before = after;
    }
  }));
  return { times, seconds: (performance.now() - start) / 1000 };
}

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}
