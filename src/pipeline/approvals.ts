/** Holds a request while a person decides, and finds the answers to appeals. */
import { createHmac } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { causeOf, UserError } from "../errors.ts";
import { within } from "../http/deadline.ts";
import type { Hangup } from "../http/hangup.ts";
import type { Approval, Question } from "../people/approvals.ts";
import type { Desk } from "../people/approval_store.ts";
import { type Decision, denial, TRY_AGAIN } from "../policy/decision.ts";
import { spellUrl } from "../request/url.ts";
import type { RequestView } from "../request/view.ts";

/** SDKs give up at about 30 s. */
const HOLD_MS = 25_000;
const POLL_MS = 250;
const RETRY_SECONDS = 30;
const MAX_HELD = 256;
const LOOKUP_MS = 5000;

/** Other headers change from one try to the next. These change what the method, URL and body mean. */
const MEANINGFUL_HEADER =
  /^(?:content-(?:type|encoding)|upgrade|destination|x-amz-target)$|method|^x[-_](?:original|rewrite)[-_]url$/i;

export interface ApprovalSettings {
  desk: Desk;
  /** The same across a fleet. It keeps a stored digest from being matched against guesses at a request's secrets. */
  key: Uint8Array;
  /** False where it is known that no appeal was ever made, which spares a denial the database. */
  mayHaveAppeals(): boolean;
  /** Hears of each request that begins to wait. */
  waiting(question: Pick<Question, "id" | "agent"> & Partial<Question>): void;
}

export class Approvals {
  #held = 0;

  constructor(readonly settings: ApprovalSettings, readonly holdMs: number = HOLD_MS) {}

  async digestOf(agent: string, view: RequestView): Promise<string> {
    const head = [
      agent,
      view.method,
      spellUrl(view.url),
      view.headers.filter(([name]) => MEANINGFUL_HEADER.test(name)),
    ];
    return createHmac("sha256", this.settings.key).update(JSON.stringify(head)).update((await view.body()).content)
      .digest("base64");
  }

  async hold(digest: string, question: Question, hangup: Hangup): Promise<Decision> {
    const { desk, waiting } = this.settings;
    const end = performance.now() + (this.#held++ < MAX_HELD ? this.holdMs : 0);
    const timely = <T>(work: Promise<T>): Promise<T> => within(Math.max(LOOKUP_MS, end - performance.now()), work);
    try {
      let id: string | undefined;
      // An agent that has gone must not use up the answer that its next try needs.
      while (!hangup.happened) {
        const answer = await timely(desk.takeAnswer(digest));
        if (answer) return decisionOf(answer);
        if (id === undefined) waiting({ ...question, id: id = await timely(desk.ask(digest, question)) });
        if (performance.now() >= end) break;
        await sleep(POLL_MS);
      }
      const reason = `An approval is pending${
        id ? ` (${id})` : ""
      }. Retry the same request in ${RETRY_SECONDS} seconds.`;
      return denial("person", reason, { retry_after: RETRY_SECONDS });
    } catch (error) {
      if (error instanceof UserError) return denial("guard", error.message, TRY_AGAIN);
      return denial(
        "guard",
        `The request needs an approval, and the database cannot be asked: ${causeOf(error)}.`,
        TRY_AGAIN,
      );
    } finally {
      this.#held--;
    }
  }

  /** A person's answer to an appeal for this request. Where none can be had, the denial stands. */
  async appealed(digest: string): Promise<Decision | undefined> {
    if (!this.settings.mayHaveAppeals()) return undefined;
    const answer = await within(LOOKUP_MS, this.settings.desk.takeAnswer(digest)).catch(() => undefined);
    return answer && decisionOf(answer);
  }
}

function decisionOf({ state, decided_by, id }: Approval): Decision {
  const approved = state === "approved";
  return {
    decision: approved ? "allow" : "deny",
    decided_by: "person",
    reason: `${approved ? "Approved" : "Rejected"} by ${decided_by} (${id}).`,
  };
}
