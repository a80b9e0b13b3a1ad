import type { Approval, Question } from "./approvals.ts";

/** How often a held request looks for its reply. */
export const POLL_MS = 250;

/** How the proxy's thread reaches the approvals in the database. */
export interface ApprovalStore {
  ask(digest: string, question: Question): Promise<string>;
  /** A person's reply, which it uses up; or else the approval that is still pending. */
  takeReply(digest: string): Promise<Approval | undefined>;
  appeal(agent: string, requestId: string, justification: string): Promise<string>;
}

/** How long a reply waits for its request. */
export const ANSWERED_MS = 3600_000;
