import assert from "node:assert/strict";
import { testUnless } from "../support/command.ts";
import { MISSING_LLAMA, startLlama } from "../support/llama.ts";
import { startOrigin } from "../support/origin.ts";
import { startProxy } from "../support/proxy.ts";

// A model this small judges by chance, so either verdict will do, as long as the proxy acts on it.
testUnless(MISSING_LLAMA, "a real model's verdicts are enforced, and recorded with their tokens", async () => {
  await using origin = await startOrigin();
  await using llama = await startLlama();
  await using proxy = await startProxy({
    instructions: "It may read notes, and never delete them.",
    private: [origin.authority],
  }, { env: llama.env });

  const statuses = [];
  for (const method of ["GET", "DELETE", "GET"]) {
    statuses.push((await proxy.fetch(`${origin.url}/notes/1`, { method })).status);
  }

  const records = await proxy.records();
  assert.equal(records.length, 3);
  const [read, deletion, repeat] = records;
  for (const { decided_by, reason, judge } of [read, deletion]) {
    assert.equal(decided_by, "judge", reason);
    assert.match(reason, /\w/);
    assert.deepEqual([judge.model, judge.cached], ["local", false]);
    assert.ok(judge.prompt_tokens > 100 && judge.completion_tokens > 5 && judge.duration_ms > 0, JSON.stringify(judge));
  }
  assert.deepEqual([repeat.decision, repeat.judge.cached, repeat.judge.prompt_tokens], [read.decision, true, 0]);
  assert.deepEqual(statuses, records.map(({ decision }) => ({ allow: 200, deny: 403 })[decision]));
  assert.equal(origin.requests.length, statuses.filter((status) => status === 200).length);
});
