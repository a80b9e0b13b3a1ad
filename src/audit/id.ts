/** Ids are UUIDs of version 7: the time, a counter, then random digits. They rise within a process. */

const COUNTS = Array.from({ length: 0x1000 }, (_, count) => count.toString(16).padStart(3, "0"));

let millisecond = 0;
let count = 0;
let time = "";
let head = "";
let tail = "";

export function newId(): { id: string; time: string } {
  const now = Date.now();
  // Where the clock steps back, ids hold their time until it has caught up.
  if (now > millisecond || ++count === COUNTS.length) {
    millisecond = Math.max(now, millisecond + 1);
    count = 0;
    time = new Date(millisecond).toISOString();
    head = `${timeDigits(millisecond)}-7`;
    tail = crypto.randomUUID().slice(18);
  }
  return { id: head + COUNTS[count] + tail, time };
}

/** Sorts before every id of this time, and after all earlier ones. */
export function firstIdAt(time: Date): string {
  return `${timeDigits(Math.max(0, time.getTime()))}-0000-0000-000000000000`;
}

function timeDigits(milliseconds: number): string {
  const digits = milliseconds.toString(16).padStart(12, "0");
  return `${digits.slice(0, 8)}-${digits.slice(8)}`;
}
