/**
 * Shares a thread among agents. Work for an agent asks for a turn before each step. Once the steps have used up a
 * slice, they wait until the runtime has looked at every socket, and then agents take turns, so that a flood from one
 * delays only itself.
 */
import type { Buffer } from "node:buffer";
import { setImmediate } from "node:timers";

/** Stands for the agent of a client that has not logged in. */
export const NOBODY = "";

const SLICE_MS = 4;
/** An agent that has had less of a slice than this need not wait for the next. */
const SPARE_MS = 1;
/**
 * While Deno has anything to do at once, even a timer that is due, it looks for newly ready sockets only in one pass of
 * its event loop in 61. So a slice lasts this many passes. An empty one takes a microsecond.
 */
const PASSES_A_SLICE = 62;
/** Where the passes are full of other work, such as closing sockets, steps wait no longer than this for them. */
const OVERDUE_MS = 16;
/** The most waiting steps that one slice lets go. Each has its own callback, so that the clock is read between them. */
const STEPS_A_SLICE = 256;
/** And the most bytes. Each step sets a socket reading again, and the runtime serves all that are ready in their order. */
const BYTES_A_SLICE = 1024 * 1024;
const LONG_STEP_MS = 16;
/** An agent with this many steps waiting is flooding the thread. */
const FLOOD_STEPS = 8;

interface Line {
  /** Each with its bytes. */
  steps: Map<() => void, number>;
  resting: boolean;
}

/** `waiting` steps were there when it began. Its `ms` are those of the steps alone. */
function newSlice(waiting: number) {
  const [began, msOf] = [performance.now(), new Map<string, number>()];
  return { began, lastStep: began, passes: 0, waiting, stepsLetGo: 0, bytesLetGo: 0, ms: 0, msOf };
}

/** The agent whose turn is next comes first. */
const lines = new Map<string, Line>();
let slice = newSlice(0);
let allowance = STEPS_A_SLICE;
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
  const now = endStep();
  let waiting = 0;
  for (const { steps, resting } of lines.values()) if (!resting) waiting += steps.size;
  if (waiting === 0) slice.lastStep = now;
  if (++slice.passes >= PASSES_A_SLICE || now - slice.lastStep > OVERDUE_MS) nextSlice(waiting, now);
  else if (waiting > 0) watch();
}

/**
 * What a step sets going, such as a handshake, takes time outside the steps, and so does the collector. So while steps
 * are left waiting, a slice lets as many go as would have made the last one take its time in all.
 */
function nextSlice(waiting: number, now: number): void {
  const { stepsLetGo, began } = slice;
  const fitting = slice.waiting > stepsLetGo ? Math.ceil(stepsLetGo * SLICE_MS / (now - began)) : Infinity;
  allowance = Math.max(1, lines.size, Math.min(fitting, allowance * 2, STEPS_A_SLICE));
  slice = newSlice(waiting);
  for (let count = Math.min(waiting, allowance); count > 0; count--) setImmediate(letOneGo);
}

function letOneGo(): void {
  const now = watch();
  if (slice.ms > SLICE_MS || slice.bytesLetGo >= BYTES_A_SLICE) return;
  for (const [agent, line] of lines) {
    if (line.resting) continue;
    const [[go, bytes]] = line.steps;
    slice.stepsLetGo++;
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
  slice.lastStep = now;
  slice.ms += ms;
  slice.msOf.set(agent, (slice.msOf.get(agent) ?? 0) + ms);
  // A request needs several slices, so a long step in each of them would add up for the other agents.
  if (ms > LONG_STEP_MS && lines.has(agent)) {
    // One long step may have been the collector's, and a step's time includes the sockets that are read after it.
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

/** Holds back each agent that floods the thread now. */
export function restFlood(ms: number): void {
  for (const [agent, { steps }] of lines) if (steps.size >= FLOOD_STEPS) rest(agent, ms);
}
