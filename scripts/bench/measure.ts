import process from "node:process";
import type { Peer } from "./peers/peer.ts";
import { SCENARIOS } from "./scenarios.ts";

const MAX_WARM_UP_SECONDS = 3;

export interface Result {
  peer: string;
  scenario: string;
  figure: number;
  /** For each request, with the work that the peer left for after the load. */
  cpuMicros?: number;
}

/** Warms a peer up on each scenario, then measures it. */
export async function measure(name: string, peer: Peer, scenarios: string[], seconds: number): Promise<Result[]> {
  const results: Result[] = [];
  let requests = 0;
  for (const scenario of scenarios) {
    const { load, figure, unit } = SCENARIOS[scenario];
    requests += (await load(peer.route, Math.min(seconds, MAX_WARM_UP_SECONDS))).times.length;
    await peer.settle?.(requests);

    const cpuBefore = peer.cpuMicros?.() ?? 0;
    const loadBefore = loadMicros(peer);
    const sample = await load(peer.route, seconds);
    const busy = (loadMicros(peer) - loadBefore) / (sample.seconds * 1e6);
    requests += sample.times.length;
    const settled = await peer.settle?.(requests);
    const cpuMicros = peer.cpuMicros && (peer.cpuMicros() - cpuBefore) / sample.times.length;

    results.push({ peer: name, scenario, figure: figure(sample), cpuMicros });
    const notes = [`${Math.round(figure(sample))} ${unit}`, `load core ${Math.round(busy * 100)}% busy`, settled];
    console.error(`  ${scenario}: ${notes.filter(Boolean).join("; ")}`);
  }
  return results;
}

/** The CPU time of the load and the origin. Where it nears the time that passed, they are the limit, not the proxy. */
function loadMicros({ route }: Peer): number {
  const { user, system } = process.cpuUsage();
  return user + system + route.origin.cpuMicros();
}
