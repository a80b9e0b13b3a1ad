/** A person's reply is used only by a request that it can let through. */
import assert from "node:assert/strict";
import { newId } from "../../src/audit/id.ts";
import { openDatabase } from "../../src/db/database.ts";
import { advanceClock } from "../../src/http/deadline.ts";
import { askPerson } from "../../src/people/approvals.ts";
import { Approvals } from "../../src/pipeline/approvals.ts";
import { eventually } from "../support/command.ts";
import { codeOf, FRAMINGS } from "../support/framings.ts";
import { startInProcess } from "../support/in_process.ts";
import { startPlainOrigin } from "../support/origin.ts";
import { testOnBoth } from "../support/postgres.ts";

const APPROVED = { state: "approved", decided_by: "ann", id: "1" };
const settings = (store) => ({ store, key: new Uint8Array(32), waiting() {}, mayHaveAppeals: () => true });

Deno.test("a held request that has come over its limit leaves its reply for a later try", async () => {
  await using origin = await startPlainOrigin();
  const [asked, replies] = [new Set(), new Map()];
  const store = {
    ask: (digest, { id }) => Promise.resolve(asked.add(digest) && id),
    takeReply: (digest) => Promise.resolve(replies.delete(digest) ? APPROVED : undefined),
  };
  const policy = { ask: [{ prefix: origin.url, limit: "1/hour" }], private: [origin.authority] };
  await using proxy = await startInProcess(policy, { approvals: new Approvals(settings(store)) });
  const held = [];
  for (const body of ["first", "second"]) {
    held.push(FRAMINGS.whole(proxy.port, { method: "POST", url: origin.url, body }).then(codeOf));
    await eventually(() => asked.size === held.length);
  }
  const [first, second] = asked;

  replies.set(first);
  assert.equal(await held[0], 200);
  replies.set(second);

  assert.deepEqual([await held[1], [...replies.keys()]], ["limit", [second]]);
});

Deno.test("a reply that a slow lookup takes too late goes to the next try, once", async () => {
  const slow = Promise.withResolvers();
  const lookups = [slow.promise];
  const approvals = new Approvals(settings({ takeReply: () => lookups.pop() ?? Promise.resolve() }));

  const first = approvals.appealed("digest");
  advanceClock(6000);
  assert.equal(await first, undefined);
  slow.resolve(APPROVED);
  await slow.promise;

  assert.equal((await approvals.appealed("digest")).code, "approved");
  assert.equal(await approvals.appealed("digest"), undefined);
});

Deno.test("a reply that comes when its request can no longer use it goes to the next try", async () => {
  const replies = [APPROVED];
  const approvals = new Approvals(settings({ takeReply: () => Promise.resolve(replies.pop()) }));
  const hold = async (wanted) => (await approvals.hold("digest", {}, 0, wanted)).code;

  assert.deepEqual([await hold(() => replies.length > 0), await hold(() => true)], ["pending", "approved"]);
});

testOnBoth("questions that have been answered leave room for more", async (location) => {
  await using database = await openDatabase(location);
  const ask = (id = newId().id) => askPerson(database.sql, id, { id, kind: "ask", agent: "agent", headers: [] });
  for (let count = 0; count < 100; count++) await ask();
  await assert.rejects(ask(), /wait for a person already/);

  await database.sql`update crabtrap.approvals set state = 'rejected'`;

  assert.ok(await ask());
});
