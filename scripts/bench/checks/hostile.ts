/** What one agent's worst, and the reload of a large policy, cost another agent and the process. */
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { newToken, tokenHash } from "../../../src/policy/tokens.ts";
import type { Variation } from "../peers/crabtrap.ts";
import { eventually, freePort } from "../processes.ts";
import { ATTACKS, hostileRules, prepared } from "./attacks.ts";
import { longestWaitMs } from "./bystander.ts";
import { type Check, under } from "./check.ts";
import { OWN_PLACES } from "./own_origin.ts";
import { peakMb } from "./usage.ts";

const ATTACK_MS = 4000;
/** For the work that was begun to end, so that it is not blamed on the next attack. */
const PAUSE_MS = 1500;
const RULES = 50_000;
const [token, hostileToken] = [newToken(), newToken()];
const [WAIT, MEMORY] = [under(100), under(900)];

const TWO_AGENTS: Variation = {
  token,
  places: OWN_PLACES,
  policy: { tokens: [tokenHash(token)] },
  other: (origin) => ({ ...hostileRules(origin), tokens: [tokenHash(hostileToken)] }),
  // A judge that is down: all the work of asking it is done, and none of answering.
  env: { CRABTRAP_LLM_URL: `http://127.0.0.1:${freePort()}` },
};

/** One process takes the attacks in turn, so what one leaves behind counts against the next. ATTACK picks some by name. */
export const hostile: Check = async function* ({ route, proxy }) {
  const only = Deno.env.get("ATTACK") ?? "";
  for (const [name, attack] of Object.entries(ATTACKS).filter(([name]) => name.includes(only))) {
    const load = prepared(attack, { ...route, token: hostileToken });
    yield { name: `${name}: longest wait, ms`, value: await longestWaitMs(route, () => load(ATTACK_MS)), target: WAIT };
    await sleep(PAUSE_MS);
    yield { name: `${name}: peak so far, MB`, value: peakMb(proxy), target: MEMORY };
  }
};

hostile.variation = TWO_AGENTS;

export const hostileEmbedded: Check = (...given) => hostile(...given);

hostileEmbedded.variation = { ...TWO_AGENTS, embedded: true };

export const largeReload: Check = async function* ({ route, proxy, home }) {
  const rule = (index: number): string =>
    `  - glob: https://api${index % 500}.example.com/v1/*/items${index}/{id}/**\n    methods: [GET, POST]\n`;
  const rules = Array.from({ length: RULES }, (_, index) => rule(index)).join("");
  Deno.writeTextFileSync(join(dirname(home), "other.yaml"), `tokens: [${tokenHash(hostileToken)}]\nallow:\n${rules}`);
  const start = performance.now();
  const longest = await longestWaitMs(route, async () => {
    Deno.kill(proxy.pid, "SIGHUP");
    if (!await eventually(() => Promise.resolve(proxy.log().includes("Reloaded")))) {
      throw new Error("It did not reload.");
    }
  });
  yield { name: "time to reload, s", value: (performance.now() - start) / 1000 };
  yield { name: "longest wait, ms", value: longest, target: WAIT };
  yield { name: "peak, MB", value: peakMb(proxy), target: MEMORY };
};

largeReload.variation = TWO_AGENTS;
