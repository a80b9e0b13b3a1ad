import { readFileSync } from "node:fs";
import * as z from "zod";
import type { Settings } from "../app/settings.ts";
import { Loader } from "../audit/loader.ts";
import { keptHeads, keyFrom, publicPart, SEALING, trustedKeys } from "../audit/seal_files.ts";
import { backlogBytes } from "../audit/segment.ts";
import { type Verification, verifyLog } from "../audit/verify.ts";
import type { Trust } from "../audit/verify_chains.ts";
import { openAuthority } from "../ca/authority.ts";
import { openDatabase } from "../db/database.ts";
import { journalFolder } from "../db/location.ts";
import { causeOf, UserError } from "../errors.ts";
import { readJson } from "../json.ts";
import { counted, number } from "../text.ts";
import { jsonLine, notice, print, printable } from "./output.ts";

type Options = Settings & { format: string; seals?: string[] };

const key = z.base64url().length(43);
const LINE = z.union([
  z.object({ key, log: z.string(), chain: z.string(), number: z.int(), time: z.iso.datetime(), hash: z.string() }),
  z.strictObject({ key }),
]);

export default async function verify(options: Options): Promise<number> {
  const lines = (options.seals ?? []).flatMap(readSeals);
  await using database = await openDatabase(options);
  const { sql } = database;
  // A role that may only read can still verify what the database holds.
  if (backlogBytes(journalFolder(options)) > 0) {
    await new Loader(sql, options, notice).load().catch((error) =>
      notice(
        `Records that wait in this home's journal are not checked, since they cannot be loaded: ${causeOf(error)}.`,
      )
    );
  }
  const keys = new Set([...trustedKeys(options.home), ...lines.map(({ key }) => key)]);
  if (options.caKey) keys.add(publicPart(keyFrom((await openAuthority(options)).deriveKey(SEALING))));
  const [{ id, sealed }] = await sql`select id, exists (select from crabtrap.seals) as sealed from crabtrap.identity`;
  if (sealed && keys.size === 0) {
    throw new UserError(
      'This home has no key to verify with. Give what "crabtrap audit seals" prints on a proxy to --seals.',
    );
  }
  const heads: Trust["heads"] = [
    ...[...keptHeads(options, id)].map(([file, head]) => ({ ...head, file })),
    ...lines.filter((line) => "chain" in line),
  ];
  const result = await verifyLog(sql, { keys, heads }).catch((error) => {
    throw new UserError(`Cannot verify the audit log: ${causeOf(error)}.`);
  });
  const intact = result.fault_count === 0;
  if (intact && result.seals + result.unsealed === 0) {
    throw new UserError("There is no log here to verify. Check --home and --database-url.");
  }
  await print(options.format === "json" ? jsonLine({ intact, ...result }) : linesOf(result).map(printable).join("\n"));
  return intact ? 0 : 1;
}

function readSeals(file: string): (z.output<typeof LINE> & { file: string })[] {
  let text: string;
  try {
    text = readFileSync(file, "utf8");
  } catch (error) {
    throw new UserError(`Cannot read --seals ${file}: ${causeOf(error)}.`);
  }
  return text.split("\n").flatMap((line, index) => {
    if (line.trim() === "") return [];
    const { data } = LINE.safeParse(readJson(line.trim()));
    if (!data) throw new UserError(`${file}:${index + 1}: this is not a line that "crabtrap audit seals" prints.`);
    return { ...data, file };
  });
}

function linesOf(
  { faults, fault_count, sealed, unsealed, seals, chains, open_chains, dropped_before }: Verification,
): string[] {
  return [
    ...faults.map(({ detail }) => detail),
    fault_count > faults.length && `And ${number(fault_count - faults.length)} more.`,
    `${
      fault_count > 0 ? `The log has been changed: ${counted(fault_count, "fault")}` : "The log is as it was written"
    }. ` +
    `${counted(sealed, "record")} checked against ${counted(seals, "seal")} in ${counted(chains, "chain")}.`,
    unsealed > 0 && `Unsealed, from before seals: ${counted(unsealed, "record")}.`,
    dropped_before && `Retention has deleted what was older than ${dropped_before.slice(0, 10)}.`,
    open_chains > 0 &&
    `No latest seal was given for ${
      counted(open_chains, "chain")
    }, so a cut-off tail would not show there. See --seals.`,
  ].filter((line) => typeof line === "string");
}
