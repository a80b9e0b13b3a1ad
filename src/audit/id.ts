/** Ids are UUIDs of version 7: the time, a counter, then random digits. They rise within a process. */

/** Where the clock steps back by less than this, ids hold their time until it has caught up. Otherwise they follow it. */
const MAX_HOLD_MS = 10_000;
const COUNTS = Array.from({ length: 0x1000 }, (_, count) => count.toString(16).padStart(3, "0"));

let millisecond = 0;
let count = 0;
let time = "";
let head = "";
let tail = "";
let offset = 0;

export function newId(): { id: string; time: string } {
  const now = Date.now();
  const setBack = now < millisecond - MAX_HOLD_MS;
  if (now > millisecond || setBack || ++count === COUNTS.length) {
    millisecond = setBack ? now : Math.max(now, millisecond + 1);
    count = 0;
    time = new Date(millisecond).toISOString();
    head = `${timeDigits(millisecond)}-7`;
    const random = crypto.randomUUID();
    [tail, offset] = [random.slice(18, -3), parseInt(random.slice(-3), 16)];
  }
  // People are shown an id's end, so that differs within a millisecond too.
  return { id: head + COUNTS[count] + tail + COUNTS[(offset + count) % COUNTS.length], time };
}

/** Sorts before every id of this time, and after all earlier ones. */
export function firstIdAt(time: Date): string {
  return `${timeDigits(Math.max(0, time.getTime()))}-0000-0000-000000000000`;
}

function timeDigits(milliseconds: number): string {
  const digits = milliseconds.toString(16).padStart(12, "0");
  return `${digits.slice(0, 8)}-${digits.slice(8)}`;
}

export const timeOfId = (id: string): number => Number(`0x${id.slice(0, 8)}${id.slice(9, 13)}`);
