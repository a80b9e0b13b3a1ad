import { statSync } from "node:fs";
import { dirname } from "node:path";
import { openModel } from "../app/judge.ts";
import type { Settings } from "../app/settings.ts";
import { firstDraft } from "../builder/draft.ts";
import { type Evidence, gatherEvidence } from "../builder/evidence.ts";
import { revise } from "../builder/loop.ts";
import { render } from "../builder/render.ts";
import { isUnedited, stamped, unstamped } from "../builder/stamp.ts";
import { Survey } from "../builder/survey.ts";
import { causeOf, UserError } from "../errors.ts";
import { PastPolicies } from "../eval/policies.ts";
import { writeWhole } from "../files.ts";
import { loadPolicy, type Policy } from "../policy/policy.ts";
import { parseFilter } from "../traffic/filter.ts";
import { openTraffic, soleAgent } from "../traffic/traffic.ts";
import { notice, print, shellWord } from "./output.ts";

type Options = Settings & { agent?: string; from?: string; base?: string; out?: string };

export default async function buildPolicy(options: Options): Promise<void> {
  const model = await openModel(options);
  const { evidence, agent } = await study(options);
  if (options.out !== undefined) checkEdits(options.out, evidence.base);
  let draft = firstDraft(evidence);
  if (!model) notice("No model is configured, so only reads and calls to a model API get rules.");
  else if (evidence.endpoints.length > 0) draft = await revise(model, evidence, draft, notice);
  const { text, summary } = await render(evidence, draft, agent, dirname(options.out ?? "draft.yaml"));
  if (options.out === undefined) await print(text.trimEnd());
  else {
    // Again, since the model may have taken minutes.
    const keepsEdits = checkEdits(options.out, evidence.base);
    replaceFile(options.out, keepsEdits ? unstamped(text) : stamped(text));
  }
  notice(summary.join("\n"));
}

/** The log is closed again before the model, which is slow, is asked anything. */
async function study(options: Options): Promise<{ evidence: Evidence; agent?: string }> {
  let base = options.base === undefined ? undefined : loadPolicy(options.base);
  const filter = parseFilter({ ...options }, "--");
  if (base?.agentWritten) filter.agent ??= base.agent;
  await using traffic = await openTraffic(options, filter, notice);
  if (!base && traffic.sql) {
    const logged = filter.agent ?? await soleAgent(traffic);
    if (logged) base = await new PastPolicies(traffic.sql).inForce(logged);
  }
  const survey = await Survey.of(traffic, base);
  // The survey has the names already, which saves a pass over a file.
  const agent = await soleAgent({ ...traffic, agents: () => Promise.resolve([...survey.agents].sort()) }) ??
    filter.agent;
  if (survey.total === 0) {
    throw new UserError(
      `There is no traffic${
        agent ? ` of "${agent}"` : ""
      } to learn from. Run the agent in observe mode first, or widen --since.`,
    );
  }
  return { evidence: await gatherEvidence(survey, base), agent };
}

/** Whether a person wrote in the file. Throws unless it is the base, all of which a draft keeps. */
function checkEdits(path: string, base?: Policy): boolean {
  const old = writing(path, () => statSync(path, { throwIfNoEntry: false })?.isFile() && Deno.readTextFileSync(path));
  if (!old || !old.trim() || isUnedited(old)) return false;
  if (old === base?.text) return true;
  throw new UserError(
    `${path} has text that the draft would lose. Start from it with --base ${shellWord(path)}, or name another --out.`,
  );
}

/** A write that fails half way must not cost the policy that was there. */
function replaceFile(path: string, text: string): void {
  writing(path, () => {
    const old = statSync(path, { throwIfNoEntry: false });
    if (old && !old.isFile()) return Deno.writeTextFileSync(path, text);
    writeWhole(old ? Deno.realPathSync(path) : path, text, old?.mode);
  });
}

function writing<T>(path: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw new UserError(`Cannot write the draft to ${path}: ${causeOf(error)}.`);
  }
}
