import { Buffer } from "node:buffer";
import { readFileSync } from "node:fs";
import { decide } from "../decide/decide.ts";
import { runTest, type TestResult } from "../decide/tests.ts";
import { causeOf, UserError } from "../errors.ts";
import type { Header } from "../http/message.ts";
import type { Judge } from "../decide/judge/judge.ts";
import { loadPolicies, type Policy } from "../policy/policy.ts";
import { writtenRequest } from "../request/view.ts";
import { openJudge } from "../app/judge.ts";
import { jsonLine, print, printable } from "./output.ts";
import type { Settings } from "./settings.ts";

interface Options extends Settings {
  policy: string;
  header?: string[];
  data?: string[];
  strict?: boolean;
  format: "text" | "json";
}

export default async function check(options: Options, [method, url]: string[]): Promise<number> {
  const policies = loadPolicies([options.policy]);
  const judge = await openJudge(options);
  if (method === undefined) {
    if (options.header || options.data) {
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
  const request = writtenRequest(method, url, (options.header ?? []).map(readHeader), readData(options.data ?? []));
  const { decision, decided_by, reason, rule } = await decide(request, policies[0], judge);
  await print(
    options.format === "json"
      ? jsonLine({ decision, decided_by, reason, rule })
      : printable(`${decision} (${decided_by}): ${reason}`),
  );
  return decision === "allow" ? 0 : 1;
}

async function checkTests(policy: Policy, judge: Judge | undefined, { strict, format }: Options): Promise<boolean> {
  const counts = { passed: 0, failed: 0, skipped: 0 };
  const results = [];
  for (const test of policy.tests) {
    const tested = await runTest(test, policy, judge);
    if (strict && tested.result === "skipped") tested.result = "failed";
    counts[tested.result]++;
    results.push(tested);
    if (format === "text" && tested.result !== "passed") await print(testLine(tested));
  }
  const tests = results.map((
    { test: { name, method, url, expect }, decision: { decision, decided_by, reason }, result },
  ) => ({
    name,
    request: `${method} ${url}`,
    expect,
    result,
    decision,
    decided_by,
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

function readHeader(text: string): Header {
  const [, name, value] = /^([^\s:]+):(.*)$/s.exec(text) ?? [];
  if (!name) throw new UserError('-H takes a header as "Name: value".');
  return [name, Buffer.from(value.trim()).toString("latin1")];
}

/** As curl does, `@file` names a file, `@-` is stdin, and several are joined with `&`. */
function readData(pieces: string[]): Buffer {
  return Buffer.concat(
    pieces.flatMap((piece) => {
      try {
        return [
          Buffer.from("&"),
          piece.startsWith("@") ? readFileSync(piece === "@-" ? 0 : piece.slice(1)) : Buffer.from(piece),
        ];
      } catch (error) {
        throw new UserError(`Cannot read -d ${piece}: ${causeOf(error)}.`);
      }
    }).slice(1),
  );
}
