import { openJudge } from "../app/judge.ts";
import type { Settings } from "../app/settings.ts";
import { vaultAtHand } from "../app/vault.ts";
import type { Judge } from "../decide/judge/judge.ts";
import { type Proposal, propose } from "../decide/propose.ts";
import { rehearse } from "../decide/rehearse.ts";
import { jobAfter, runTest, type TestResult } from "../decide/tests.ts";
import { UserError } from "../errors.ts";
import { changeLine } from "../policy/change.ts";
import { loadPolicies, type Policy } from "../policy/policy.ts";
import { writtenRequest } from "../request/view.ts";
import { type CurlFlags, readCurlFlags } from "./curl_flags.ts";
import { jsonLine, notice, print, printable } from "./output.ts";

interface Options extends Settings, CurlFlags {
  policy: string;
  after?: string[];
  task?: string;
  strict?: boolean;
  format: "text" | "json";
}

export default async function check(options: Options, [method, url]: string[]): Promise<number> {
  const policies = loadPolicies([options.policy]);
  const judge = await openJudge(options);
  if (method === undefined) {
    if (options.header || options.data || options.dataBinary || options.after || options.task) {
      throw new UserError("-H, -d, --after and --task describe a request; give its method and URL too.");
    }
    const passed = [];
    for (const policy of policies) passed.push(await checkTests(policy, judge, options));
    return passed.every(Boolean) ? 0 : 1;
  }
  if (policies.length > 1) throw new UserError("A request is decided by one policy; give --policy a single file.");
  return await checkRequest(method, url, policies[0], judge, options) ? 0 : 1;
}

function requireRequest([method, url, ...more]: string[]): [method: string, url: string] {
  if (/^[a-z-]+$/i.test(method) && url?.includes("://") && more.length === 0) return [method, url];
  throw new UserError("A request is a method and a whole URL, such as: GET https://example.com/");
}

async function checkRequest(
  method: string,
  url: string,
  policy: Policy,
  judge: Judge | undefined,
  options: Options,
): Promise<boolean> {
  const { headers, body } = readCurlFlags(options);
  const request = writtenRequest(...requireRequest([method, url]), headers, body, await vaultAtHand(policy, options));
  const earlier = options.after?.map((text) => writtenRequest(...requireRequest(text.trim().split(/\s+/)))) ?? [];
  request.job = await jobAfter(earlier, policy, options.task);
  const decided = await rehearse(request, policy, judge);
  const { decision, decided_by, code, reason, rule } = decided;
  const { change, reason: advice } = decision === "allow"
    ? {} as Partial<Proposal>
    : await propose(request, policy, decided);
  if (options.format === "json") await print(jsonLine({ decision, decided_by, code, reason, rule, change, advice }));
  else {
    await print(printable(`${decision} (${decided_by}): ${reason}`));
    if (advice) notice(change ? `${advice}\n${changeLine(change)}` : advice.replace(reason, "").trim());
  }
  return decision === "allow";
}

async function checkTests(policy: Policy, judge: Judge | undefined, options: Options): Promise<boolean> {
  const { strict, format } = options;
  const vault = await vaultAtHand(policy, options);
  const counts = { passed: 0, failed: 0, skipped: 0 };
  const results = [];
  for (const test of policy.tests) {
    const tested = await runTest(test, policy, judge, vault);
    if (strict && tested.result === "skipped") tested.result = "failed";
    counts[tested.result]++;
    results.push(tested);
    if (format === "text" && tested.result !== "passed") await print(testLine(tested));
  }
  const tests = results.map((
    { test: { name, method, url, expect }, decision: { decision, decided_by, code, reason }, result },
  ) => ({
    name,
    request: `${method} ${url}`,
    expect,
    result,
    decision,
    decided_by,
    code,
    reason,
  }));
  await print(
    format === "json"
      ? jsonLine({ file: policy.file, agent: policy.agent, rules: policy.rules.all.length, ...counts, tests })
      : printable(
        `${policy.file} is valid. Tests: ${counts.passed} passed, ${counts.failed} failed, ${counts.skipped} skipped.`,
      ),
  );
  return counts.failed === 0;
}

function testLine({ test, decision, result }: TestResult): string {
  const request = `${test.method} ${test.url}`;
  if (result === "skipped") return printable(`skipped ${request}: it needs a judge`);
  return printable(
    `FAILED ${request}: expected ${test.expect}, got ${decision.decision} (${decision.decided_by}): ${decision.reason}`,
  );
}
