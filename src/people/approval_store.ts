import type { Approval, Question } from "./approvals.ts";

/** How the proxy's thread reaches the approvals in the database. */
export interface ApprovalStore {
  ask(digest: string, question: Question): Promise<string>;
  takeReply(digest: string): Promise<Approval | undefined>;
  appeal(agent: string, requestId: string, justification: string): Promise<string>;
}
