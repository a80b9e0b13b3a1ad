import { openJudge } from "../app/judge.ts";
import type { Settings } from "../app/settings.ts";
import { vaultAtHand } from "../app/vault.ts";
import type { Judge } from "../decide/judge/judge.ts";
import { rehearse } from "../decide/rehearse.ts";
import { runTest, type TestResult } from "../decide/tests.ts";
import { UserError } from "../errors.ts";
import { loadPolicies, type Policy } from "../policy/policy.ts";
import { writtenRequest } from "../request/view.ts";
import { type CurlFlags, readCurlFlags } from "./curl_flags.ts";
import { jsonLine, print, printable } from "./output.ts";

interface Options extends Settings, CurlFlags {
  policy: string;
  strict?: boolean;
  format: "text" | "json";
}

export default async function check(options: Options, [method, url]: string[]): Promise<number> {
  const policies = loadPolicies([options.policy]);
  const judge = await openJudge(options);
  if (method === undefined) {
    if (options.header || options.data || options.dataBinary) {
      throw new UserError("-H and -d describe a request; give its method and URL too.");
    }
    const passed = [];
    for (const policy of policies) passed.push(await checkTests(policy, judge, options));
    return passed.every(Boolean) ? 0 : 1;
  }
  if (!/^[a-z-]+$/i.test(method) || !url?.includes("://")) {
    throw new UserError("A request is a method and a whole URL, such as: GET https://example.com/");
  }
  if (policies.length > 1) throw new UserError("A request is decided by one policy; give --policy a single file.");
  const { headers, body } = readCurlFlags(options);
  const request = writtenRequest(method, url, headers, body, await vaultAtHand(policies[0], options));
  const { decision, decided_by, code, reason, rule } = await rehearse(request, policies[0], judge);
  await print(
    options.format === "json"
      ? jsonLine({ decision, decided_by, code, reason, rule })
      : printable(`${decision} (${decided_by}): ${reason}`),
  );
  return decision === "allow" ? 0 : 1;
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
