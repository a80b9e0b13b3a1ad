import { deepStrictEqual as deepEqual, doesNotMatch, match } from "node:assert";
import { RunSummary } from "../../src/cli/run_summary.ts";

function summed(...records) {
  const summary = new RunSummary();
  const usual = { method: "GET", headers: [], decision: "deny", code: "no_rule", reason: "Why.", policy_hash: "a" };
  records.flat().forEach((record, index) => summary.count({ ...usual, id: `${1e8 + index}`, ...record }));
  return summary.text();
}
const times = (count, record) => Array.from({ length: count }, (_, index) => record(index));
const leads = (text) => text.match(/(?<=^crabtrap: denied ).*/gm);

Deno.test("the one denial that mattered leads, however much telemetry was denied", () => {
  const text = summed(times(45, () => ({ url: "https://t.test/log", code: "rule", quiet: true })), {
    url: "https://a.test/x",
  });
  match(
    text,
    /^crabtrap: denied GET https:\/\/a\.test\/x\n.*Why\.\n.*crabtrap allow 00000045\n.*0 allowed, 46 denied \(45 quietly\)/,
  );
});

Deno.test("no number of reads hides a write or a leak", () => {
  const text = summed(
    times(5000, (index) => ({ url: `https://h${index % 500}.test/page-${index}` })),
    { url: "https://h1.test/app/git-receive-pack", method: "POST" },
    { url: "https://late.test/paste", code: "leak" },
  );
  deepEqual(leads(text).slice(0, 2), ["GET https://late.test/paste", "POST https://h1.test/app/git-receive-pack"]);
  match(text, /5002 denied \(\d+ not shown\)/);
});

Deno.test("a registry's packages are one group, and a deny rule is offered no allow", () => {
  const text = summed(
    times(30, (index) => ({ url: `https://r.test/p${index}/-/p${index}-1.tgz`, headers: [["user-agent", "npm/11"]] })),
    { url: "https://a.test/admin", code: "rule" },
  );
  deepEqual(leads(text), ["GET https://r.test/p29/-/p29-1.tgz, and 29 like it", "GET https://a.test/admin"]);
  deepEqual(text.match(/crabtrap allow/g).length, 1);
});

Deno.test("what was mended is only counted, and so is what was masked", () => {
  const allowed = { url: "https://a.test/x", decision: "allow", code: "rule", policy_hash: "b" };
  const text = summed(
    { url: allowed.url },
    { ...allowed, leaks: [{ kind: "AWS key", in: "body", masked: true }] },
    { ...allowed, leaks: [{ kind: "GitHub token", in: "headers", issuers: [] }] },
  );
  match(text, /masked credentials in 1 request: AWS key\n.*2 allowed, 1 denied \(1 allowed since\)/);
  doesNotMatch(text, /crabtrap allow/);
});
