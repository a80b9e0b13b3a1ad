/** The calls that the proxy answers itself, for an agent that has logged in. */
import { placeholdersOf } from "../credentials/vault.ts";
import type { HttpResponse } from "../http/message.ts";
import { answerAppeal } from "./appeal.ts";
import type { Context } from "./context.ts";
import { jsonResponse, OWN_HOST, PLACEHOLDERS_PATH } from "./responses.ts";

export function isForOwnHost({ view, refusal }: Context): boolean {
  return view.url.host === OWN_HOST && !refusal;
}

export function answerForOwnHost(context: Context): HttpResponse | Promise<HttpResponse> {
  const { view: { method, url, vault }, services } = context;
  // Under `run` the command has its placeholders, and may keep them from the programs that it starts.
  const asks = method === "GET" && url.path === PLACEHOLDERS_PATH && !services.jobs.own;
  return asks ? jsonResponse(200, placeholdersOf(vault.secrets)) : answerAppeal(context);
}
