import assert from "node:assert/strict";
import { Judge } from "../../src/decide/judge/judge.ts";
import { Model } from "../../src/llm/model.ts";
import { head } from "../support/client.ts";
import { startInProcess } from "../support/in_process.ts";
import { completion, startModel } from "../support/model.ts";
import { startOrigin } from "../support/origin.ts";

/** The judge denies a path with "bad" in it, and gives no verdict on one with "odd". */
async function judged(more = {}) {
  const stack = new AsyncDisposableStack();
  const origin = stack.use(await startOrigin({ secure: false }));
  const model = stack.use(
    await startModel(({ url }) => url.includes("odd") ? completion("Hm.") : url.includes("bad") ? "DENY" : "ALLOW"),
  );
  const limits = { deadlineMs: 60_000, callsAMinute: 1000 };
  const judge = new Judge(new Model({ url: model.env.CRABTRAP_LLM_URL, name: "scripted" }), limits);
  const allow = [{ prefix: `http://127.0.0.1:${origin.port}/ruled` }];
  const policy = { instructions: "Be good.", private: ["127.0.0.1"], allow, ...more };
  const proxy = stack.use(await startInProcess(policy, { judge }));
  async function get(path) {
    using client = await proxy.connect();
    const { status, body, header } = await client.ask(head(`GET http://127.0.0.1:${origin.port}/${path}`));
    return status === 200 ? { code: "sent" } : { ...JSON.parse(body), retry: header("retry-after") };
  }
  async function codes(...paths) {
    const all = [];
    for (const path of paths) all.push((await get(path)).code);
    return all;
  }
  return { model, proxy, policy, get, codes, [Symbol.asyncDispose]: () => stack.disposeAsync() };
}

Deno.test("200 rewordings at once get 20 verdicts, and the rest can be appealed", async () => {
  await using lab = await judged();

  const denials = await Promise.all(Array.from({ length: 200 }, (_, nonce) => lab.get(`bad?nonce=${nonce}`)));

  const { judge, too_many_denials } = Object.groupBy(denials, ({ code }) => code);
  assert.deepEqual([lab.model.calls.length, judge.length, too_many_denials.length], [20, 20, 180]);
  assert.ok(too_many_denials.every(({ appeal, retry }) => appeal && retry > 3000));
  assert.match(lab.proxy.warnings[0], /judge_denials/);
});

Deno.test("only new denials and refusals count; past the limit rules still decide, and a reload resets nothing", async () => {
  await using lab = await judged({ judge_denials: "3/hour" });

  assert.deepEqual(
    await lab.codes("bad1", "bad1", "bad1", "good", "odd", "good2", "bad2"),
    ["judge", "judge", "judge", "sent", "no_verdict", "sent", "judge"],
  );
  await lab.proxy.reload({ ...lab.policy, instructions: "Be kind." });
  assert.deepEqual(await lab.codes("good", "good3", "ruled"), ["too_many_denials", "too_many_denials", "sent"]);
  assert.equal(lab.model.calls.length, 5);

  await lab.proxy.reload({ ...lab.policy, judge_denials: "4/hour" });
  assert.deepEqual(await lab.codes("good3"), ["sent"]);
});

Deno.test("a low limit delays a crowd of harmless requests, and denies none", async () => {
  await using lab = await judged({ judge_denials: "1/hour" });

  const all = await Promise.all(Array.from({ length: 30 }, (_, n) => lab.get(`good${n}`)));

  assert.deepEqual(new Set(all.map(({ code }) => code)), new Set(["sent"]));
});
