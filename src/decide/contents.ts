/** The part of a decision that looks into pushes and archives. */
import { type Decision, denial } from "../policy/decision.ts";
import type { Policy } from "../policy/policy.ts";
import { unsearchable } from "../request/archives/allowance.ts";
import { type ArchiveFindings, searchArchives } from "../request/archives/body.ts";
import { type BodyView, UnreadableBody } from "../request/body.ts";
import { PushView } from "../request/git/push.ts";
import { distinct } from "../request/leaks.ts";
import { NotRecorded } from "../request/notes.ts";
import type { RequestView } from "../request/view.ts";

const PROBE = denial(
  "probe",
  "git's probe before a large push changes nothing, so the proxy answered it. The push itself is decided next.",
  { quiet: true },
);

/** A push is held even if it is denied, so that git and the record are told its refs. Throws `UnreadableBody`. */
export async function holdPush(request: RequestView, policy: Policy, ruled?: Decision): Promise<void> {
  if (ruled?.decision === "allow" && ruled.leaks === "allow" && policy.secrets.length === 0) return;
  try {
    await request.body();
  } catch (error) {
    const needless = ruled?.decision === "deny" || request.source.findings;
    if (!(needless && (error instanceof UnreadableBody || error instanceof NotRecorded))) throw error;
  }
}

/** A proposal decides on one body several times. */
const searches = new WeakMap<BodyView, Promise<ArchiveFindings> | undefined>();

/** Adds the credentials in a held body's archives to the request's leaks. Gives the fault of a search that stopped short. */
export async function searchContents(request: RequestView): Promise<UnreadableBody | undefined> {
  const { held, source, vault, leaks } = request;
  if (held instanceof PushView) return held.push.unsearched ? unsearchable(held.push.unsearched) : undefined;
  if (!held || source.findings) return undefined;
  const found = await searches.getOrInsertComputed(
    held,
    () => searchArchives(held, vault.scanner, source.claim?.agent),
  );
  if (found) leaks.splice(0, Infinity, ...distinct([...leaks, ...found.leaks]));
  return found?.fault;
}

/** `ruled` is what the rules say, which is not to deny. Throws the `fault`, unless they let it pass unsearched. */
export function refusedForContents(
  { held, notes }: RequestView,
  { mode }: Policy,
  ruled?: Decision,
  fault?: UnreadableBody,
): Decision | undefined {
  if (fault && ruled?.leaks !== "allow") throw fault;
  if (fault) notes.unsearchable = true;
  // A probe has no refs, so every condition on refs holds for it. One that passes goes to the origin.
  const passes = ruled ? ruled.decision === "allow" : mode === "observe";
  return held instanceof PushView && held.push.refs?.length === 0 && !passes ? PROBE : undefined;
}
