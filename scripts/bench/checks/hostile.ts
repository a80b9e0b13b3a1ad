/** What one agent's worst, and the reload of a large policy, cost another agent and the process. */
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { newToken, tokenHash } from "../../../src/policy/tokens.ts";
import type { Crabtrap, Variation } from "../peers/crabtrap.ts";
import { eventually, freePort } from "../processes.ts";
import { type Attack, ATTACKS, hostileRules, prepared } from "./attacks.ts";
import { longestWaitMs } from "./bystander.ts";
import { type Check, under } from "./check.ts";
import { OWN_PLACES } from "./own_origin.ts";
import { peakMb } from "./usage.ts";

const ATTACK_MS = 3000;
/** For the work that was begun to end, so that it is not blamed on the next attack. */
const PAUSE_MS = 1000;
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

/** ATTACK, a regular expression, picks some by name. */
const CHOSEN = Object.entries(ATTACKS).filter(([name]) => name.match(Deno.env.get("ATTACK") ?? ""));

async function waitUnder(attack: Attack, { route }: Crabtrap): Promise<number> {
  const load = prepared(attack, { ...route, token: hostileToken });
  const longest = await longestWaitMs(route, () => load(ATTACK_MS));
  await sleep(PAUSE_MS);
  return longest;
}

/** Each attack on a process of its own. */
export const hostile: Check = async function* (_, another) {
  for (const [name, attack] of CHOSEN) {
    await using crabtrap = await another(TWO_AGENTS);
    yield { name: `${name}: longest wait, ms`, value: await waitUnder(attack, crabtrap), target: WAIT };
    yield { name: `${name}: peak, MB`, value: peakMb(crabtrap.proxy), target: MEMORY };
  }
};

/** All on one process, with the embedded database in it, so that what one leaves behind counts against the next. */
export const hostileInARow: Check = async function* (crabtrap) {
  let longest = 0;
  for (const [name, attack] of CHOSEN) {
    const wait = await waitUnder(attack, crabtrap);
    console.error(`  ${name}: ${Math.round(wait)} ms, with a peak so far of ${Math.round(peakMb(crabtrap.proxy))} MB`);
    longest = Math.max(longest, wait);
  }
  yield { name: "longest wait, ms", value: longest, target: WAIT };
  yield { name: "peak, MB", value: peakMb(crabtrap.proxy), target: MEMORY };
};

hostileInARow.variation = { ...TWO_AGENTS, embedded: true };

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
