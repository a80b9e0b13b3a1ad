/**
 * Shares a thread among agents. Work for an agent asks for a turn before each step. Once the steps have used up a
 * slice, they wait until the runtime has looked at every socket, and then agents take turns, so that a flood from one
 * delays only itself.
 */
import type { Buffer } from "node:buffer";
import { setImmediate } from "node:timers";

/** Stands for the agent of a client that has not logged in. */
export const NOBODY = "";

const SLICE_MS = 8;
/** An agent that has had less of a slice than this need not wait for the next. */
const SPARE_MS = 1;
/**
 * While Deno has anything to do at once, even a timer that is due, it looks for newly ready sockets only in one pass of
 * its event loop in 61. So a slice lasts this many passes. An empty one takes a microsecond.
 */
const PASSES_A_SLICE = 62;
/** The most waiting steps that one slice lets go. Each has its own callback, so that the clock is read between them. */
const STEPS_A_SLICE = 256;
/** And the most bytes. Each step sets a socket reading again, and the runtime serves all that are ready in their order. */
const BYTES_A_SLICE = 1024 * 1024;
const LONG_STEP_MS = 16;

interface Line {
  /** Each with its bytes. */
  steps: Map<() => void, number>;
  resting: boolean;
}

/** The agent whose turn is next comes first. */
const lines = new Map<string, Line>();
let slice = { passes: 0, ms: 0, bytesLetGo: 0, msOf: new Map<string, number>() };
let passWatched = false;
let step: { agent: string; began: number } | undefined;
let tookLong: string | undefined;

/** Nothing, if the step may be taken at once. */
export function turn(agent: string, bytes: number = 0): Promise<void> | undefined {
  const now = watch();
  if (lines.has(agent) || (slice.ms > SLICE_MS && slice.msOf.get(agent)! > SPARE_MS)) {
    if (lines.size === 0) slice.passes = 0;
    return new Promise((go) => lineOf(agent).steps.set(go, bytes));
  }
  step = { agent, began: now };
}

/** The agent whose step is under way, for code that works on its bytes and knows nothing else of it. */
export const whoseTurn = (): string => step?.agent ?? NOBODY;

/** The same bytes, with a turn before each piece of at most `pieceBytes`. */
export async function* paced(
  chunks: AsyncIterable<Buffer> | Iterable<Buffer>,
  agent: string,
  pieceBytes: number = Infinity,
): AsyncIterable<Buffer> {
  for await (const chunk of chunks) {
    for (let at = 0; at < chunk.length; at += pieceBytes) {
      await turn(agent, Math.min(chunk.length, pieceBytes));
      yield chunk.length > pieceBytes ? chunk.subarray(at, at + pieceBytes) : chunk;
    }
  }
}

const lineOf = (agent: string): Line => lines.getOrInsertComputed(agent, () => ({ steps: new Map(), resting: false }));

/** Ends the step before, sees that this pass is counted, and returns the time. */
function watch(): number {
  if (!passWatched) setImmediate(endPass);
  passWatched = true;
  return endStep();
}

function endPass(): void {
  passWatched = false;
  endStep();
  let waiting = 0;
  for (const { steps, resting } of lines.values()) if (!resting) waiting += steps.size;
  if (++slice.passes >= PASSES_A_SLICE) {
    slice = { passes: 0, ms: 0, bytesLetGo: 0, msOf: new Map() };
    for (let count = Math.min(waiting, STEPS_A_SLICE); count > 0; count--) setImmediate(letOneGo);
  } else if (waiting > 0) watch();
}

function letOneGo(): void {
  const now = watch();
  if (slice.ms > SLICE_MS || slice.bytesLetGo >= BYTES_A_SLICE) return;
  for (const [agent, line] of lines) {
    if (line.resting) continue;
    const [[go, bytes]] = line.steps;
    slice.bytesLetGo += bytes;
    line.steps.delete(go);
    lines.delete(agent);
    if (line.steps.size > 0) lines.set(agent, line);
    step = { agent, began: now };
    return go();
  }
}

function endStep(): number {
  const now = performance.now();
  if (!step) return now;
  const { agent, began } = step;
  const ms = now - began;
  step = undefined;
  slice.ms += ms;
  slice.msOf.set(agent, (slice.msOf.get(agent) ?? 0) + ms);
  // A request needs several slices, so a long step in each of them would add up for the other agents.
  if (ms > LONG_STEP_MS) {
    // One long step may have been the collector's.
    if (tookLong === agent) rest(agent, ms);
    tookLong = agent;
  }
  return now;
}

/** Holds the agent's next steps back. */
export function rest(agent: string, ms: number): void {
  const line = lineOf(agent);
  if (line.resting) return;
  line.resting = true;
  setTimeout(() => {
    line.resting = false;
    if (line.steps.size === 0) lines.delete(agent);
    watch();
  }, ms);
}
