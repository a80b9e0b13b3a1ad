/** Replays traffic with many calls to the judge under way at once, and gives the results in the traffic's order. */
import type { Traffic, TrafficRecord } from "../traffic/traffic.ts";
import type { PastPolicies } from "./policies.ts";
import { asLastDecided } from "./recorded.ts";
import { beginReplay, type Comparison, endReplay, type Replay } from "./replay.ts";
import type { Result } from "./result.ts";

/** How far the replay runs ahead of the oldest call to the judge, in records and the characters that they hold. */
const AHEAD = { records: 20_000, characters: 32e6 };

const sizeOf = ({ url, body = "", headers }: TrafficRecord): number =>
  headers.reduce((size, [, value]) => size + value.length, url.length + body.length);

const isReady = ({ before, now }: Replay): boolean =>
  !(before.decided instanceof Promise || now.decided instanceof Promise);

async function settle({ before, now }: Replay): Promise<void> {
  [before.decided, now.decided] = await Promise.all([before.decided, now.decided]);
}

export interface Replayed {
  record: TrafficRecord;
  result: Result;
}

export async function* resultsInOrder(
  traffic: Pick<Traffic, "pages">,
  policies: PastPolicies,
  comparison: Comparison,
  signal?: AbortSignal,
): AsyncIterable<Replayed[]> {
  const queue: Replay[] = [];
  let characters = 0;
  const takeReady = (): Replayed[] => {
    const waiting = queue.findIndex((replay) => !isReady(replay));
    return queue.splice(0, waiting < 0 ? queue.length : waiting).map((replay) => {
      const { record } = replay.now.past;
      characters -= sizeOf(record);
      return { record, result: endReplay(replay, comparison) };
    });
  };
  const takeNext = async (): Promise<Replayed[]> => {
    await settle(queue[0]);
    signal?.throwIfAborted();
    return takeReady();
  };
  for await (const page of traffic.pages("full")) {
    let yielded = performance.now();
    for (const record of page.map(asLastDecided)) {
      signal?.throwIfAborted();
      const replay = await beginReplay(record, await policies.of(record), comparison);
      queue.push(replay);
      characters += sizeOf(record);
      while (replay.confines && queue.length > 0) yield await takeNext();
      if (isReady(replay)) continue;
      // A failure is thrown where its turn is awaited.
      settle(replay).catch(() => {});
      if (performance.now() - yielded < 200) continue;
      yield takeReady();
      yielded = performance.now();
    }
    yield takeReady();
    while (queue.length > AHEAD.records || characters > AHEAD.characters) yield await takeNext();
  }
  while (queue.length > 0) yield await takeNext();
}
