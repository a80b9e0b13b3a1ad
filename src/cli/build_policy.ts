import { statSync } from "node:fs";
import { dirname } from "node:path";
import { openModel } from "../app/judge.ts";
import type { Settings } from "../app/settings.ts";
import { firstDraft } from "../builder/draft.ts";
import { type Evidence, gatherEvidence } from "../builder/evidence.ts";
import { revise } from "../builder/loop.ts";
import { render } from "../builder/render.ts";
import { Survey } from "../builder/survey.ts";
import { causeOf, UserError } from "../errors.ts";
import { PastPolicies } from "../eval/policies.ts";
import { writeWhole } from "../files.ts";
import { loadPolicy } from "../policy/policy.ts";
import { parseFilter } from "../traffic/filter.ts";
import { openTraffic, soleAgent } from "../traffic/traffic.ts";
import { notice, print } from "./output.ts";

type Options = Settings & { agent?: string; from?: string; base?: string; out?: string };

export default async function buildPolicy(options: Options): Promise<void> {
  const model = await openModel(options);
  const { evidence, agent } = await study(options);
  let draft = firstDraft(evidence);
  if (!model) notice("No model is configured, so only reads and calls to a model API get rules.");
  else if (evidence.endpoints.length > 0) draft = await revise(model, evidence, draft, notice);
  const { text, summary } = await render(evidence, draft, agent, dirname(options.out ?? "draft.yaml"));
  if (options.out === undefined) await print(text.trimEnd());
  else replaceFile(options.out, text);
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
  return { evidence: await gatherEvidence(traffic, survey, base), agent };
}

/** A write that fails half way must not cost the policy that was there. */
function replaceFile(path: string, text: string): void {
  try {
    const old = statSync(path, { throwIfNoEntry: false });
    if (old && !old.isFile()) return Deno.writeTextFileSync(path, text);
    writeWhole(old ? Deno.realPathSync(path) : path, text, old?.mode);
  } catch (error) {
    throw new UserError(`Cannot write the draft to ${path}: ${causeOf(error)}.`);
  }
}
