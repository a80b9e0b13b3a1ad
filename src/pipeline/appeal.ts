/** The call by which an agent asks a person to allow a request that the judge or the fallback denied. */
import * as z from "zod";
import { redacted } from "../credentials/redact.ts";
import { STOPPED } from "../decide/job.ts";
import { causeOf, UserError } from "../errors.ts";
import { within } from "../http/deadline.ts";
import type { Header, HttpResponse } from "../http/message.ts";
import { readJson } from "../json.ts";
import { UnreadableBody } from "../request/body.ts";
import type { Context } from "./context.ts";
import { howToAppeal, jsonResponse } from "./responses.ts";

const RATE = { limit: 20, windowMs: 3600_000 };
const DATABASE_MS = 25_000;

const appealSchema = z.object({ request_id: z.string().max(100), justification: z.string().trim().min(1).max(2000) });

export async function answerAppeal({ view, policy: { agent }, services }: Context): Promise<HttpResponse> {
  const { approvals, limits } = services;
  const refused = (status: number, reason: string, headers?: Header[]): HttpResponse =>
    jsonResponse(status, { error: "appeal_refused", reason }, headers);
  if (view.method !== "POST" || view.url.path !== "/appeal") return refused(404, howToAppeal("ID"));
  if (view.job.stopped) return refused(403, STOPPED.reason);
  const wait = limits.wait(`appeals ${agent}`, RATE);
  if (wait > 0) return refused(429, `An agent may appeal ${RATE.limit} times an hour.`, [["Retry-After", `${wait}`]]);
  limits.add(`appeals ${agent}`);
  try {
    const { data } = appealSchema.safeParse(readJson((await view.body()).text));
    if (!data) {
      return refused(
        400,
        'The body must be JSON with a "request_id", and a "justification" of up to 2,000 characters.',
      );
    }
    const justification = redacted(data.justification, view.vault.scanner);
    const id = await within(DATABASE_MS, approvals.settings.store.appeal(agent, data.request_id, justification));
    approvals.settings.waiting({ id, agent });
    return jsonResponse(202, {
      approval_id: id,
      next: "A person has been asked. Send the same request again later: once approved, it goes through once.",
    });
  } catch (error) {
    if (error instanceof UserError || error instanceof UnreadableBody) return refused(403, error.message);
    return refused(503, `The database cannot be asked: ${causeOf(error)}.`);
  }
}
