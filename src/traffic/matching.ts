/** A filter as the conditions of a query on `crabtrap.records`. */
import type { Fragment, Sql } from "postgres";
import { firstIdAt } from "../audit/id.ts";
import { escaped } from "../audit/line.ts";
import { OPERATION_BODY } from "../audit/row.ts";
import { reconnecting } from "../db/database.ts";
import { UserError } from "../errors.ts";
import { wholeId } from "../short_id.ts";
import type { Filter } from "./filter.ts";
import { pastedIds, piecesOf, SEARCHED, searchedPieces, spellings } from "./search.ts";

/** As `count` in tally.ts has them. The JSON in these columns is ours, so it can be searched as text. */
const COUNTED_AS = {
  judged: `(judge is not null or decided_by = 'judge' or strpos(answer, '"decided_by":"judge"') > 0)`,
  cached: `strpos(judge, '"cached":true') > 0`,
  failed: "decision <> 'deny' and (status >= 400 or error is not null)",
  model_call: "usage is not null",
};

/** `id` is the one record that `q` names. */
export type Resolved = Filter & { id?: string };

/** Looks up what a filter names in short. The other functions here take only a whole job id. */
export async function resolved(sql: Sql, filter: Filter): Promise<Resolved> {
  const ids = pastedIds(filter.q ?? "");
  const [named] = ids.length > 0
    ? await reconnecting(() => sql`select id from crabtrap.records where id in ${sql(ids)} limit 1`)
    : [];
  return { ...filter, job: filter.job && await wholeJob(sql, filter), ...named && { id: named.id, q: undefined } };
}

async function wholeJob(sql: Sql, { job, agent, agents }: Filter): Promise<string> {
  const jobs = (pattern: string) =>
    reconnecting(() =>
      sql`
        select job as id from crabtrap.job_spans where job like ${pattern} and ${compared(sql, { agent, agents })}
        order by first_id desc limit 2`
    );
  const found = job === "last" ? (await jobs("%"))[0]?.id : await wholeId(job!, jobs);
  if (found) return found;
  throw new UserError(
    job === "last" ? "No job has logged a request." : `No job that ends in ${job} has logged a request.`,
  );
}

export function matching(sql: Sql, filter: Resolved): Fragment {
  return sql`${indexed(sql, filter)} and ${compared(sql, filter)}`;
}

const allOf = (sql: Sql, conditions: (Fragment | "" | false | undefined)[]): Fragment =>
  conditions.reduce<Fragment>((all, condition) => condition ? sql`${all} and ${condition}` : all, sql`true`);

/** The part of a filter that an index answers. */
export function indexed(sql: Sql, filter: Resolved): Fragment {
  const { id, first_id, last_id, since, until, agent, job, decision, label } = filter;
  const span = (end: string) => sql`(select ${sql(end)} from crabtrap.job_spans where job = ${escaped(job!)})`;
  const labelled = sql`select id from crabtrap.labels ${label === "any" ? sql`` : sql`where label = ${label ?? ""}`}`;
  return allOf(sql, [
    id && sql`id = ${id}`,
    first_id && sql`id >= ${first_id}`,
    last_id && sql`id <= ${last_id}`,
    since && sql`id >= ${firstIdAt(since)}`,
    until && sql`id < ${firstIdAt(until)}`,
    agent && whileActive(sql, escaped(agent)),
    job && sql`id between ${span("first_id")} and ${span("last_id")}`,
    decision && decision !== "allow" && sql`decision <> 'allow'`,
    label && label !== "none" && sql`id in (${labelled})`,
  ]);
}

/** The part of a filter for which rows are read. For `code`, `endpoint` and `q` it lets through more than `sifted`. */
export function compared(sql: Sql, filter: Filter): Fragment {
  const { agent, agents, job, decision, decided_by, code, rule, label, method, url, endpoint, q } = filter;
  const { rule_action, counted_as } = filter;
  const holds = (column: string, text: string): Fragment =>
    sql`strpos(lower((${sql.unsafe(column)}) collate "C"), lower(${escaped(text)}::text collate "C")) > 0`;
  const holdsAny = (column: string, text: string): Fragment =>
    spellings(text).map((spelled) => holds(column, spelled)).reduce((any, next) => sql`(${any} or ${next})`);
  const anywhere = (text: string): Fragment =>
    sql`(${holdsAny(`concat_ws(' ', ${SEARCHED})`, text)} or ${holds(OPERATION_BODY, text)})`;
  return allOf(sql, [
    agent && sql`agent = ${escaped(agent)}`,
    agents && sql`agent in ${sql(agents.map(escaped))}`,
    job && sql`job = ${escaped(job)}`,
    decision && sql`decision = ${decision}`,
    decided_by && sql`decided_by = ${decided_by}`,
    code && sql`coalesce(code, ${code}) = ${code}`,
    rule && sql`rule = ${escaped(rule)}`,
    rule_action && sql`coalesce(substring(answer from '"decision":"([a-z]+)"'), decision) = ${rule_action}`,
    counted_as && sql.unsafe(COUNTED_AS[counted_as]),
    label === "none" && sql`not exists (select from crabtrap.labels where labels.id = records.id)`,
    method && sql`method = ${escaped(method)}`,
    url && holdsAny("url", url),
    ...piecesOf(endpoint?.split(" ", 2).join(" ") ?? "").map((piece) => holds("method || ' ' || url", piece)),
    ...searchedPieces(q ?? "").map(anywhere),
  ]);
}

/** From an agent's first hour to its last. Labelled records outlive their tallies, so they count too. */
function whileActive(sql: Sql, agent: string): Fragment {
  const hours = sql`from crabtrap.tallies where span = 3600000 and agent = ${agent}`;
  const labelled = sql`select id from crabtrap.labels where record->>'agent' = ${agent} order by id`;
  const idAt = (time: Fragment) => sql`(select rpad(lpad(to_hex(${time}), 12, '0'), 32, '0')::uuid ${hours})`;
  return sql`id between least(${idAt(sql`min(start)`)}, (${labelled} limit 1))
    and greatest(${idAt(sql`max(start) + 3600000`)}, (${labelled} desc limit 1))`;
}
