/** Connects a proxy to the thread for heavy bodies, which starts only once it is needed. */
import type { Remote } from "comlink";
import { FairQueue } from "../decide/judge/queue.ts";
import { lazily } from "../lazily.ts";
import type { HeavyBodies, HeavyCall } from "../pipeline/heavy_bodies.ts";
import type { BodiesThread, Terms } from "./bodies_thread.ts";
import { startThread, type Thread } from "./threads.ts";

export function openHeavyBodies(warn: (text: string) => void): HeavyBodies & AsyncDisposable {
  let thread: Promise<Thread<BodiesThread>> | undefined;
  const started = lazily(() => thread = startThread<BodiesThread>("bodies", warn));
  // One at a time, since reading a body takes several times its size.
  const queue = new FairQueue(1);

  function inTurn<T>(call: HeavyCall, work: (calls: Remote<BodiesThread>, terms: Terms) => Promise<T>): Promise<T> {
    const { policy: { hash, agent, secrets, sources }, vault, signal } = call;
    return queue.run(agent, signal, async () => {
      const { calls } = await started();
      if (!await calls.knows(hash)) await calls.learn(hash, sources);
      // JSON leaves out the functions, which cannot cross to another thread.
      const terms = JSON.stringify({ hash, agent, secrets, values: vault.secrets, known: vault.scanner.known });
      return await work(calls, JSON.parse(terms));
    });
  }

  return {
    decide: (call, judged) => inTurn(call, (calls, terms) => calls.decide(call.request, terms, judged)),
    scan: (call, outgoing, mode) =>
      inTurn(call, async (calls, terms) => await calls.scan(call.request, terms, outgoing, mode)),
    async [Symbol.asyncDispose]() {
      await (await thread?.catch(() => undefined))?.[Symbol.asyncDispose]();
    },
  };
}
