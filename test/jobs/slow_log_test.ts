import assert from "node:assert/strict";
import { openDatabase } from "../../src/db/database.ts";
import { advanceClock } from "../../src/http/deadline.ts";
import { FolderJobLog } from "../../src/jobs/folder_log.ts";
import { Jobs } from "../../src/jobs/jobs.ts";
import { statesOf } from "../../src/jobs/log.ts";
import { SharedLimits } from "../../src/jobs/shared_limits.ts";
import { tempFolder } from "../support/command.ts";
import { policyOf } from "../support/policy.ts";
import { testOnBoth } from "../support/postgres.ts";

Deno.test("tokens are saved once, whether the log was slow or failed", async () => {
  using home = tempFolder();
  const log = new FolderJobLog(home.path);
  const jobs = new Jobs(log);
  await jobs.serve([policyOf({ budget: { tokens: 1000 } })]);
  const [job, append, stall] = [jobs.of("agent"), log.append.bind(log), Promise.withResolvers()];
  let slow;

  jobs.spend(job, 100);
  log.append = (...event) => slow = stall.promise.then(() => append(...event));
  const syncing = jobs.sync();
  advanceClock(6000);
  await assert.rejects(syncing);
  stall.resolve();
  await slow;

  jobs.spend(job, 10);
  log.append = () => Promise.reject(new Error("down"));
  await assert.rejects(jobs.sync(), /down/);
  log.append = append;
  await jobs.sync();

  assert.equal((await statesOf(log, [job.id])).get(job.id).tokens, 110);
});

testOnBoth("hits that left their window during an outage are not passed on", async (location) => {
  await using database = await openDatabase(location);
  const [cutOff, other] = [0, 1].map(() => new SharedLimits(database.sql));
  const rate = { limit: 3, windowMs: 3600_000 };
  let now = 0;
  cutOff.now = () => now;

  for (let hit = 0; hit < 6; hit++, now += 0.6 * rate.windowMs) {
    assert.equal(cutOff.wait("key", rate), 0);
    cutOff.add("key");
  }
  await cutOff.sync();
  await other.sync();

  assert.deepEqual([other.count("key"), other.wait("key", rate)], [1, 0]);
});
