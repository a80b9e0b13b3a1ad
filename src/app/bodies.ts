/** Connects a proxy to the thread for heavy bodies, which starts only once it is needed. */
import { FairQueue } from "../decide/judge/queue.ts";
import { lazily } from "../lazily.ts";
import type { HeavyBodies } from "../pipeline/heavy_bodies.ts";
import type { BodiesThread } from "./bodies_thread.ts";
import { startThread, type Thread } from "./threads.ts";

const PIECE_BYTES = 1024 * 1024;

export function openHeavyBodies(warn: (text: string) => void): HeavyBodies & AsyncDisposable {
  let thread: Promise<Thread<BodiesThread>> | undefined;
  const started = lazily(() => thread = startThread<BodiesThread>("bodies", warn));
  // One at a time, since reading a body takes several times its size.
  const queue = new FairQueue(1);
  return {
    decide: ({ request: { body, ...head }, policy: { hash, agent, secrets, sources }, vault, signal }, judged) =>
      queue.run(agent, signal, async () => {
        const { calls } = await started();
        if (!await calls.knows(hash)) await calls.learn(hash, sources);
        for (let at = 0; at < body.length; at += PIECE_BYTES) {
          await calls.take(at, new Uint8Array(body.subarray(at, at + PIECE_BYTES)));
        }
        // JSON leaves out the functions, which cannot cross to another thread.
        const terms = JSON.stringify({ hash, agent, secrets, values: vault.secrets, known: vault.scanner.known });
        return await calls.decide(head, body.length, JSON.parse(terms), judged);
      }),
    async [Symbol.asyncDispose]() {
      await (await thread?.catch(() => undefined))?.[Symbol.asyncDispose]();
    },
  };
}
