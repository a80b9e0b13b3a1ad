/** `decide` for a heavy body, from plain data to plain data, so that another thread can do it. */
import { Buffer } from "node:buffer";
import { hash } from "node:crypto";
import type { Vault } from "../credentials/vault.ts";
import type { Header } from "../http/message.ts";
import { type Decision, isForAPerson } from "../policy/decision.ts";
import type { Policy } from "../policy/policy.ts";
import { BodyView, type KeptBody, keptBody, UnreadableBody } from "../request/body.ts";
import type { JobFacts } from "../request/facts.ts";
import type { Url } from "../request/url.ts";
import { RequestView, sourceOf } from "../request/view.ts";
import { decide, type Judging } from "./decide.ts";

const MAX_SHOWN_LENGTH = 8 * 1024 * 1024;

export interface HeavyRequest {
  method: string;
  url: Url;
  headers: Header[];
  body: Buffer;
  job: JobFacts;
}

/** What stands in for the judge: none, one that has yet to be asked, or what it gave. */
export type Judged = "no judge" | "not yet" | Decision | Unreadable;

interface Unreadable {
  unreadable: string;
}

/** All that later stages need of the body. */
export interface Study {
  opening: KeptBody;
  /** These two are only for a body that the judge or a person may read. */
  shown?: string | Unreadable;
  identity?: string;
}

export interface HeavyDecision extends Pick<RequestView, "leaks" | "notes" | "hosted"> {
  /** Absent where the judge must be asked first. */
  decision?: Decision;
  held: boolean;
  study: Study;
}

class NoVerdictYet extends Error {}

export async function decideHeavy(
  request: HeavyRequest,
  policy: Policy,
  vault: Vault,
  judged: Judged,
): Promise<HeavyDecision> {
  const { method, url, headers, job } = request;
  const body = new BodyView(request.body, headers);
  const view = Object.assign(new RequestView(method, url, headers, sourceOf(body), vault), { job });
  const decision = await decide(view, policy, standIn(judged)).catch((error) => {
    if (!(error instanceof NoVerdictYet)) throw error;
    return undefined;
  });
  const { leaks, notes, hosted, held } = view;
  const read = held && (!decision || decision.judge || isForAPerson(decision));
  const study = {
    opening: keptBody(body, false, vault.scanner),
    ...read && { shown: shownOf(held, vault), identity: hash("sha256", request.body) },
  };
  return { decision, leaks, notes, hosted, held: held !== undefined, study };
}

function standIn(judged: Judged): Judging | undefined {
  if (judged === "no judge") return undefined;
  return {
    async decide(request) {
      await request.body();
      if (judged === "not yet") throw new NoVerdictYet();
      if ("unreadable" in judged) throw new UnreadableBody(judged.unreadable);
      return judged;
    },
  };
}

function shownOf(body: BodyView, { scanner }: Vault): string | Unreadable {
  try {
    const fits = body.text.length <= MAX_SHOWN_LENGTH && body.shown(scanner).length <= MAX_SHOWN_LENGTH;
    return fits ? body.shown(scanner) : { unreadable: "it has more than 8 MiB of text" };
  } catch (error) {
    if (!(error instanceof UnreadableBody)) throw error;
    return { unreadable: error.message };
  }
}

/** A heavy body once another thread has read it. */
export class StudiedBody extends BodyView {
  override readonly identity?: string;

  constructor(content: Buffer, headers: Header[], readonly study: Study) {
    super(content, headers);
    this.identity = study.identity;
  }

  override shown(): string {
    const { shown = { unreadable: "it was not read for a person" } } = this.study;
    if (typeof shown !== "string") throw new UnreadableBody(shown.unreadable);
    return shown;
  }
}
