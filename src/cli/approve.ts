/** `approve` and `reject`. They go through the database, so they need no admin API. */
import type { Settings } from "../app/settings.ts";
import { openDatabase } from "../db/database.ts";
import { answerApproval } from "../people/approvals.ts";
import { print, printable } from "./output.ts";
import { localUser } from "./settings.ts";

export const answering =
  (state: "approved" | "rejected") => async (settings: Settings, [id]: string[]): Promise<void> => {
    await using database = await openDatabase(settings);
    const { agent, method, url } = await answerApproval(database.sql, id, state, localUser());
    await print(printable(`${state === "approved" ? "Approved, once" : "Rejected"}: ${agent}  ${method} ${url}`));
  };
