/** Holds a request while a person decides, and finds the replies to appeals. */
import { LRUCache } from "lru-cache";
import { createHmac } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { causeOf, UserError } from "../errors.ts";
import { Silence, within } from "../http/deadline.ts";
import { ANSWERED_MS, type ApprovalStore, POLL_MS } from "../people/approval_store.ts";
import type { Approval, Question } from "../people/approvals.ts";
import { type Decision, denial, TRY_AGAIN } from "../policy/decision.ts";
import type { BodyView } from "../request/body.ts";
import { boundParts } from "../request/same_request.ts";
import type { RequestView } from "../request/view.ts";
import { shortId } from "../short_id.ts";

/** SDKs give up at about 30 s. */
const HOLD_MS = 25_000;
const RETRY_SECONDS = 30;
const MAX_HELD = 256;
const LOOKUP_MS = 5000;

type Lookup = Promise<Approval | undefined>;

const STOPPING = denial("unavailable", "The request needs an approval, and the proxy is stopping.", TRY_AGAIN);

export interface ApprovalSettings {
  store: ApprovalStore;
  /** The same across a fleet. It keeps a stored digest from being matched against guesses at a request's secrets. */
  key: Uint8Array;
  /** False where it is known that no appeal was ever made, which spares a denial the database. */
  mayHaveAppeals(): boolean;
  /** Hears of each request that begins to wait. */
  waiting(question: Pick<Question, "id" | "agent"> & Partial<Question>): void;
}

export class Approvals {
  #held = 0;
  #stopping = false;
  /** Replies that were taken for a request that could no longer use them. */
  #late = new LRUCache<string, Approval>({ max: 1000, ttl: ANSWERED_MS });

  constructor(readonly settings: ApprovalSettings, readonly holdMs: number = HOLD_MS) {}

  digestOf(whose: string, request: RequestView, body: BodyView): string {
    const hash = createHmac("sha256", this.settings.key).update(JSON.stringify(whose));
    for (const part of boundParts(request, body)) hash.update(part);
    return hash.digest("base64");
  }

  /** Ends each wait for a person. Its approval stays open, for the request's next try. */
  stop(): void {
    this.#stopping = true;
  }

  /** Waits for a person's reply until the time `ends`, and only while it is `wanted`. */
  async hold(digest: string, question: Question, ends: number, wanted: () => boolean): Promise<Decision> {
    const { store, waiting } = this.settings;
    const end = this.#held++ < MAX_HELD ? ends : 0;
    // A lookup may be using a reply up, so a stop gives it a moment to finish.
    const timely = <T>(work: Promise<T>, ms = LOOKUP_MS): Promise<T> =>
      within(ms, work).catch((error) => {
        const left = this.#stopping ? 0 : end - performance.now();
        return error instanceof Silence && left > 0 ? timely(work, Math.min(ms, left)) : Promise.reject(error);
      });
    try {
      let id: string | undefined;
      while (wanted()) {
        const found = await this.#takeReply(digest, timely);
        if (isReply(found) && wanted()) return decisionOf(found);
        if (isReply(found)) {
          this.#late.set(digest, found);
          break;
        }
        if (this.#stopping) return STOPPING;
        // Nothing is open at first, nor once an identical request has taken the reply.
        const open = found?.id ?? await timely(store.ask(digest, question));
        if (open !== id) waiting({ ...question, id: id = open });
        if (performance.now() >= end) break;
        await sleep(POLL_MS);
      }
      const reason = `An approval is pending${
        id ? ` (${shortId(id)})` : ""
      }. Retry the same request in ${RETRY_SECONDS} seconds.`;
      return denial("pending", reason, { retry_after: RETRY_SECONDS });
    } catch (error) {
      if (error instanceof UserError) return denial("limit", error.message, TRY_AGAIN);
      return denial(
        "unavailable",
        `The request needs an approval, and the database cannot be asked: ${causeOf(error)}.`,
        TRY_AGAIN,
      );
    } finally {
      this.#held--;
    }
  }

  /** A person's reply to an appeal for this request. Where none can be had, the denial stands. */
  async appealed(digest: string): Promise<Decision | undefined> {
    if (!this.settings.mayHaveAppeals()) return undefined;
    const reply = await this.#takeReply(digest, (lookup) => within(LOOKUP_MS, lookup)).catch(() => undefined);
    return isReply(reply) ? decisionOf(reply) : undefined;
  }

  /** A lookup that outlasts its request may still use a reply up, so that reply is kept for the next try. */
  async #takeReply(digest: string, timely: (lookup: Lookup) => Lookup): Lookup {
    const late = this.#late.get(digest);
    this.#late.delete(digest);
    if (late) return late;
    const lookup = this.settings.store.takeReply(digest);
    return await timely(lookup).catch((error) => {
      lookup.then((found) => isReply(found) && this.#late.set(digest, found), () => {});
      throw error;
    });
  }
}

function isReply(found?: Approval): found is Approval & { state: "approved" | "rejected" } {
  return found !== undefined && found.state !== "pending";
}

function decisionOf({ state, decided_by, id }: Approval): Decision {
  const approved = state === "approved";
  return {
    decision: approved ? "allow" : "deny",
    decided_by: "person",
    code: approved ? "approved" : "rejected",
    reason: `${approved ? "Approved" : "Rejected"} by ${decided_by} (${id}).`,
  };
}
