/** `approve` and `reject`. They go through the database, so they need no admin API. */
import type { Settings } from "../app/settings.ts";
import { openDatabase } from "../db/database.ts";
import { outcomeOf } from "../people/approval_text.ts";
import { answerApproval } from "../people/approvals.ts";
import { notice, print, printable } from "./output.ts";
import { localUser } from "./settings.ts";

export const answering =
  (state: "approved" | "rejected") => async (settings: Settings, [id]: string[]): Promise<void> => {
    await using database = await openDatabase(settings);
    const approval = await answerApproval(database.sql, id, state, localUser());
    const { agent, method, url } = approval;
    await print(printable(`${state === "approved" ? "Approved, once" : "Rejected"}: ${agent}  ${method} ${url}`));
    const outcome = outcomeOf(approval);
    if (outcome) notice(outcome);
  };
