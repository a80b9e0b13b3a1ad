import type { Sql } from "postgres";
import { policyThatDecided, saveChange } from "../app/allow.ts";
import { orderProxies } from "../app/control.ts";
import type { Settings } from "../app/settings.ts";
import { openAuditReader } from "../audit/reader.ts";
import type { AuditRecord } from "../audit/record.ts";
import { reconnecting } from "../db/database.ts";
import { proposeWithPresets } from "../decide/propose_preset.ts";
import { causeOf, UserError } from "../errors.ts";
import { recordChange } from "../people/changes.ts";
import { changeText } from "../policy/change.ts";
import { loadPolicy } from "../policy/policy.ts";
import { shortId } from "../short_id.ts";
import { shortened } from "../text.ts";
import { getDenial, lastDenial } from "../traffic/last_denial.ts";
import { getRecord } from "../traffic/queries.ts";
import { jsonLine, notice, print, printable } from "./output.ts";
import { refuseUnderRun, throwFailures } from "./reload.ts";
import { localUser } from "./settings.ts";

type Options = Settings & { last?: boolean; dryRun?: boolean; policy?: string; format: "text" | "json" };

export default async function allow(options: Options, [given]: string[]): Promise<number> {
  refuseUnderRun(`allow ${given ?? "--last"}`);
  if (Boolean(given) === Boolean(options.last)) throw new UserError("Give either the id of a denial, or --last.");
  await using reader = await openAuditReader(options, notice);
  const record = await findRecord(reader.sql, given);
  if (!record) {
    notice("No request has been denied, other than quietly.");
    return 1;
  }
  const { id, agent, method, url } = record;
  const policy = options.policy ? loadPolicy(options.policy) : policyThatDecided(record);
  const { file } = policy;

  notice(`${shortId(id)}  ${agent}  ${method} ${shortened(url, 200)}`);
  const { change, reason, needless } = await proposeWithPresets(record, policy);
  const applied = change !== undefined && !options.dryRun;
  if (applied) await saveChange(file, change);
  const logged = applied && await logChange(reader.sql, record);
  if (options.format === "json") await print(jsonLine({ id, file, change, reason, applied }));
  else if (!change) await print(printable(reason));
  else {
    notice(`${reason}\n${applied ? "Added to" : "It would be added to"} ${file}:`);
    await print(changeText(change).trimEnd().split("\n").map(printable).join("\n"));
  }
  if (!change && !needless) return 1;
  if (options.dryRun) return 0;

  const by = logged ? undefined : localUser();
  const reports = await orderProxies(options.home, { reload: true, by, using: policy.files[0] });
  const answered = reports.filter(({ silent }) => !silent);
  throwFailures(answered);
  for (const { error, silent } of reports) if (silent) notice(error!);
  notice(answered.length > 0 ? `In force now: ${agent} can try again.` : `It holds from the next start of ${agent}.`);
  return 0;
}

/** The file has changed by now, so a failure must not keep that from the user or from the proxies. */
async function logChange(sql: Sql, { id, agent }: AuditRecord): Promise<boolean> {
  try {
    await reconnecting(() => recordChange(sql, localUser(), "allow", id, agent));
    return true;
  } catch (error) {
    notice(`The change cannot be logged: ${causeOf(error)}.`);
    return false;
  }
}

async function findRecord(sql: Sql, id?: string): Promise<AuditRecord | undefined> {
  if (!id) return await lastDenial(sql);
  const record = await getDenial(sql, id) ?? await getRecord(sql, id);
  if (!record) throw new UserError(`No logged request has the id ${id}.`);
  return record;
}
