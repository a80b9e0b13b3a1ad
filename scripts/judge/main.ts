/**
 * Measures how often the judge is wrong, on the `tests` of policies. For the small model's figures in docs/judge.md:
 *
 *   pip install -r scripts/judge/requirements.txt
 *   python scripts/judge/fetch_model.py HuggingFaceTB/SmolLM2-1.7B-Instruct f16.gguf
 *   llama-quantize f16.gguf model.gguf Q8_0 && llama-server -m model.gguf --port 8091 -c 8192 &
 *   deno task bench:judge --llm-url http://127.0.0.1:8091/v1 --llm-model small --judge-timeout 120 \
 *     --llm-options '{"temperature":0,"max_tokens":150}' \
 *     --half held-out scripts/judge/cases/{coding,finance,research,support,triage}.yaml
 */
import { Command, Option } from "commander";
import { openJudge } from "../../src/app/judge.ts";
import { withDefaults } from "../../src/app/settings.ts";
import { notice, print } from "../../src/cli/output.ts";
import { settingOptions } from "../../src/cli/settings.ts";
import { CALLS_AT_ONCE } from "../../src/decide/judge/judge.ts";
import { runTest } from "../../src/decide/tests.ts";
import { UserError } from "../../src/errors.ts";
import { loadPolicies } from "../../src/policy/policy.ts";
import { trustRoots } from "../../src/upstream/trust.ts";
import { type CaseResult, type Half, halfOf, HALVES, report } from "./score.ts";

const POLICIES = ["scripts/judge/cases"];

async function measure(paths: string[], options: { half: Half; concurrency: string }): Promise<void> {
  const concurrency = Number(options.concurrency);
  // Past the judge's own limit, time in its queue would count as the model's.
  if (!Number.isInteger(concurrency) || concurrency < 1 || concurrency > CALLS_AT_ONCE) {
    throw new UserError(`--concurrency takes a whole number from 1 to ${CALLS_AT_ONCE}, not "${options.concurrency}".`);
  }
  const cases = loadPolicies(paths).filter((policy) => policy.instructions)
    .flatMap((policy) => halfOf(policy.tests, options.half).map((test) => ({ policy, test })));
  if (cases.length === 0) throw new UserError("There are no cases: a policy needs instructions and tests.");
  const settings = withDefaults(options);
  trustRoots(settings.upstreamCa);
  const judge = await openJudge(settings);
  if (!judge) throw new UserError("There is no judge to measure. Set CRABTRAP_LLM_URL and CRABTRAP_LLM_MODEL.");

  notice(`Asking ${judge.model.name} about ${cases.length} cases, ${concurrency} at a time.`);
  const results: CaseResult[] = [];
  const waiting = cases.entries();
  await Promise.all(Array.from({ length: concurrency }, async () => {
    for (const [index, { policy, test }] of waiting) {
      results[index] = { agent: policy.agent, ...await runTest(test, policy, judge) };
    }
  }));
  await print(report(results));
  if (results.some(({ decision }) => decision.decided_by === "fallback")) Deno.exitCode = 1;
}

const command = new Command("bench:judge")
  .argument("[policies...]", "files or folders whose tests are the cases", POLICIES)
  .addOption(new Option("--half <name>", "which cases to run").choices(HALVES).default("both"))
  .option("--concurrency <calls>", "cases to run at a time", "1")
  .action(measure);
for (const option of settingOptions()) {
  if (/^(llm|judge-timeout|upstream)/.test(option.name())) command.addOption(option);
}

await command.parseAsync(Deno.args, { from: "user" }).catch((error) => {
  if (!(error instanceof UserError)) throw error;
  notice(error.message);
  Deno.exit(2);
});
