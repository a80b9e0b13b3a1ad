/** What confinement costs a request, and how soon a stop is felt, with the job's state on a Postgres server. */
import { setTimeout as sleep } from "node:timers/promises";
import postgres from "postgres";
import { DatabaseJobLog } from "../../../src/jobs/database_log.ts";
import { changeJob } from "../../../src/jobs/manage.ts";
import { standingJobId } from "../../../src/jobs/state.ts";
import { openTunnel, requestHead } from "../client.ts";
import { PATHS } from "../origin.ts";
import { type Check, medianMs, under } from "./check.ts";

const STOPS = 10;

export const jobs: Check = async function* ({ route, databaseUrl }, another) {
  const confine = [{ after: [{ prefix: "https://crm.example.com" }], only: [] }];
  await using confining = await another({ policy: { confine } });
  using plain = await openTunnel(route);
  using watched = await openTunnel(confining.route);
  const request = requestHead(route.origin, PATHS.small);
  const times = await medianMs(3000, [plain, watched].map((tunnel) => () => tunnel.exchange(request)));
  yield { name: "a request, µs", value: times[0] * 1000 };
  yield { name: "one that a read would shut out, µs", value: times[1] * 1000 };

  await using cleanup = new AsyncDisposableStack();
  const log = new DatabaseJobLog(cleanup.adopt(postgres(databaseUrl!), (sql) => sql.end()));
  async function passes(): Promise<boolean> {
    using tunnel = await openTunnel(route);
    return await tunnel.exchange(request).then(() => true, () => false);
  }
  let longest = 0;
  for (let round = 0; round < STOPS; round++) {
    const start = performance.now();
    await changeJob(log, standingJobId("bench"), "stop");
    while (await passes()) await sleep(5);
    longest = Math.max(longest, performance.now() - start);
    await changeJob(log, standingJobId("bench"), "reset");
    while (!await passes()) await sleep(5);
  }
  yield { name: "longest time to a stop, ms", value: longest, target: under(1000) };
};
