import { firstIdAt, newId } from "../../src/audit/id.ts";
import { Journal } from "../../src/audit/journal.ts";
import { keptHeads, trustedKeys } from "../../src/audit/seal_files.ts";
import { verifyLog } from "../../src/audit/verify.ts";
import { journalFolder } from "../../src/db/location.ts";
import { listRecords } from "../../src/traffic/queries.ts";

export const opening = (fields = {}) => ({
  ...newId(),
  agent: "bot",
  method: "GET",
  url: "https://api.example.com/items",
  headers: [["Accept", "*/*"]],
  decision: "allow",
  decided_by: "rule",
  code: "rule",
  reason: "Allowed by a rule.",
  policy_hash: "0123456789abcdef",
  ...fields,
});

export const outcome = (fields = {}) => ({
  status: 200,
  duration_ms: 1.5,
  bytes_sent: 0,
  bytes_received: 1024,
  ...fields,
});

export function openJournal(location) {
  const warnings = [];
  const journal = new Journal(journalFolder(location), (text) => warnings.push(text));
  return Object.assign(journal, { warnings, [Symbol.asyncDispose]: () => journal.close() });
}

/** Leaves these requests in the journal, as a proxy that has ended does. */
export async function logged(location, openings) {
  await using journal = openJournal(location);
  for (const record of openings) {
    journal.begin(record);
    journal.finish(record.id, outcome());
  }
  return openings;
}

export const stored = async ({ sql }, filter = {}, detail = "full") =>
  (await Array.fromAsync(listRecords(sql, filter, detail))).flat();

export const ids = (records) => records.map(({ id }) => id);

/** Checks the log with the keys and latest seals of these homes. */
export function verified({ sql }, ...locations) {
  const heads = locations.flatMap((location) => [...keptHeads(location)].map(([file, head]) => ({ ...head, file })));
  return verifyLog(sql, { keys: new Set(locations.flatMap(({ home }) => trustedKeys(home))), heads });
}

/** A request of so many days ago. */
export function aged(days, fields = {}) {
  const time = new Date(Date.now() - days * 86_400_000);
  return opening({
    id: firstIdAt(time).slice(0, 14) + crypto.randomUUID().slice(14),
    time: time.toISOString(),
    ...fields,
  });
}
