/** Replays traffic with many calls to the judge under way at once, and gives the answers in the traffic's order. */
import type { Traffic, TrafficRecord } from "../traffic/traffic.ts";
import type { PastPolicies } from "./policies.ts";
import { type Answers, type Comparison, replay } from "./replay.ts";

/** How far the replay runs ahead of the oldest call to the judge, in records and the characters that they hold. */
const AHEAD = { records: 20_000, characters: 32e6 };

const sizeOf = ({ url, body = "", headers }: TrafficRecord): number =>
  headers.reduce((size, [, value]) => size + value.length, url.length + body.length);

export async function* answersInOrder(
  traffic: Pick<Traffic, "pages">,
  policies: PastPolicies,
  comparison: Comparison,
  signal?: AbortSignal,
): AsyncIterable<Answers[]> {
  const queue: { answers: Answers | Promise<Answers> }[] = [];
  let characters = 0;
  const takeReady = (): Answers[] => {
    const waiting = queue.findIndex(({ answers }) => answers instanceof Promise);
    const ready = queue.splice(0, waiting < 0 ? queue.length : waiting).map(({ answers }) => answers as Answers);
    for (const { past } of ready) characters -= sizeOf(past.record);
    return ready;
  };
  const takeNext = async (): Promise<Answers[]> => {
    queue[0].answers = await queue[0].answers;
    signal?.throwIfAborted();
    return takeReady();
  };
  for await (const page of traffic.pages("full")) {
    let yielded = performance.now();
    for (const record of page) {
      signal?.throwIfAborted();
      const entry = await replay(record, await policies.of(record), comparison);
      queue.push(entry);
      characters += sizeOf(record);
      if (!(entry.answers instanceof Promise)) continue;
      // A failure is thrown where its turn is awaited.
      entry.answers.then((answers) => entry.answers = answers, () => {});
      if (performance.now() - yielded < 200) continue;
      yield takeReady();
      yielded = performance.now();
    }
    yield takeReady();
    while (queue.length > AHEAD.records || characters > AHEAD.characters) yield await takeNext();
  }
  while (queue.length > 0) yield await takeNext();
}
