/**
 * Shares a thread among agents. Work for an agent asks for a turn before each step. Once a pass of the event loop has
 * used its slice, the steps wait, and agents take turns, so that a flood from one delays only itself.
 */
import type { Buffer } from "node:buffer";
import { setImmediate } from "node:timers";

/** Stands for the agent of a client that has not logged in. */
export const NOBODY = "";

const SLICE_MS = 8;
/** The most steps that one slice lets go. Each has its own callback, so that the clock is read between them. */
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
let sliceBegan: number | undefined;
let bytesLetGo = 0;
let step: { agent: string; began: number } | undefined;
let offer: ReturnType<typeof setTimeout> | undefined;
let tookLong: string | undefined;

/** Nothing, if the step may be taken at once. */
export function turn(agent: string, bytes: number = 0): Promise<void> | undefined {
  const now = watch();
  if (now - sliceBegan! > SLICE_MS || lines.has(agent)) return new Promise((go) => lineOf(agent).steps.set(go, bytes));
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

/** Ends the step before, begins a slice if none is under way, and returns the time. */
function watch(): number {
  const now = endStep();
  if (sliceBegan === undefined) {
    sliceBegan = now;
    setImmediate(endSlice);
  }
  return now;
}

function endSlice(): void {
  endStep();
  sliceBegan = undefined;
  // By a timer: while Deno has anything to do at once, it looks for newly ready sockets only in one pass of 61.
  if (lines.size > 0) offer ??= setTimeout(offerTurns, 1);
}

function offerTurns(): void {
  clearTimeout(offer);
  offer = undefined;
  bytesLetGo = 0;
  let waiting = 0;
  for (const { steps, resting } of lines.values()) if (!resting) waiting += steps.size;
  for (let count = Math.min(waiting, STEPS_A_SLICE); count > 0; count--) setImmediate(letOneGo);
}

function letOneGo(): void {
  const now = watch();
  if (now - sliceBegan! > SLICE_MS || bytesLetGo >= BYTES_A_SLICE) return;
  for (const [agent, line] of lines) {
    if (line.resting) continue;
    const [[go, bytes]] = line.steps;
    bytesLetGo += bytes;
    line.steps.delete(go);
    lines.delete(agent);
    if (line.steps.size > 0) lines.set(agent, line);
    step = { agent, began: now };
    return go();
  }
}

/** A request needs several passes of the loop, so a long step in each of them would add up for the other agents. */
function endStep(): number {
  const now = performance.now();
  if (step && now - step.began > LONG_STEP_MS) {
    // One long step may have been the collector's.
    if (tookLong === step.agent) rest(step.agent, now - step.began);
    tookLong = step.agent;
  }
  step = undefined;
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
    offerTurns();
  }, ms);
}
