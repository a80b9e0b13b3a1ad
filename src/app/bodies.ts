/** Connects a proxy to the threads for heavy bodies, each of which starts only once it is needed. */
import type { HeavyDecision, HeavyRequest, Judged } from "../decide/heavy.ts";
import { FairQueue } from "../decide/judge/queue.ts";
import { headerValue } from "../http/message.ts";
import { lazily } from "../lazily.ts";
import type { HeavyBodies, HeavyCall } from "../pipeline/heavy_bodies.ts";
import type { BodiesThread } from "./bodies_thread.ts";
import { startThread, type Thread } from "./threads.ts";

const PIECE_BYTES = 1024 * 1024;
const MODEST_BYTES = 8 * 1024 * 1024;

/** A modest body does not wait for another agent's. Any other does, since there is memory to read only one. */
export function openHeavyBodies(warn: (text: string) => void): HeavyBodies & AsyncDisposable {
  const [usual, spare] = [new BodyReader(warn), new BodyReader(warn)];
  return {
    decide(call, judged) {
      const overtakes = usual.agent !== undefined && usual.agent !== call.policy.agent && isModest(call.request);
      return (overtakes ? spare : usual).decide(call, judged);
    },
    [Symbol.asyncDispose]: async () => void await Promise.all([usual.close(), spare.close()]),
  };
}

const isModest = ({ body, headers }: HeavyRequest): boolean =>
  body.length <= MODEST_BYTES && headerValue(headers, "content-encoding") === undefined;

/** One thread, which reads one body at a time, since that takes several times its size. */
class BodyReader implements HeavyBodies {
  /** Whose body it is reading. */
  agent?: string;
  #queue = new FairQueue(1);
  #thread?: Promise<Thread<BodiesThread>>;
  #started = lazily(() => this.#thread = startThread<BodiesThread>("bodies", this.warn));

  constructor(private readonly warn: (text: string) => void) {}

  decide(call: HeavyCall, judged: Judged): Promise<HeavyDecision> {
    return this.#queue.run(call.policy.agent, call.signal, () => {
      this.agent = call.policy.agent;
      return this.#read(call, judged).finally(() => this.agent = undefined);
    });
  }

  async close(): Promise<void> {
    await (await this.#thread?.catch(() => undefined))?.[Symbol.asyncDispose]();
  }

  async #read({ request: { body, ...head }, policy, vault }: HeavyCall, judged: Judged): Promise<HeavyDecision> {
    const { hash, agent, secrets, sources } = policy;
    const { calls } = await this.#started();
    if (!await calls.knows(hash)) await calls.learn(hash, sources);
    for (let at = 0; at < body.length; at += PIECE_BYTES) {
      await calls.take(at, new Uint8Array(body.subarray(at, at + PIECE_BYTES)));
    }
    // JSON leaves out the functions, which cannot cross to another thread.
    const terms = JSON.stringify({ hash, agent, secrets, values: vault.secrets, known: vault.scanner.known });
    return await calls.decide(head, body.length, JSON.parse(terms), judged);
  }
}
