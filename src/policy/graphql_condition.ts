/** A rule's `when.graphql`, for one operation. */
import type { GraphqlCall } from "../request/graphql.ts";
import { argumentValues, keepsWithin } from "../request/graphql_arguments.ts";
import type { Values } from "./values.ts";

export interface GraphqlCondition {
  operation: string[];
  fields: string[];
  arguments?: Record<string, Values>;
  through?: string[];
}

/** How a rule compares: narrowly for an allow, and broadly for a deny or an ask. */
export interface Comparing {
  readonly broad: boolean;
  each<T>(items: T[] | undefined, passes: (item: T) => boolean): boolean;
  matches(values: Values, value: unknown): boolean;
}

export function graphqlHolds(condition: GraphqlCondition, call: GraphqlCall, reading: Comparing): boolean {
  const { operation, through } = condition;
  const wanted = Object.entries(condition.arguments ?? {}).map(([path, values]) => ({ path: path.split("."), values }));
  // Otherwise an allow that names one field's arguments would take every other field.
  const fields = condition.fields.length > 0 ? condition.fields : wanted.map(({ path }) => path[0]);
  const fits = ({ path, values }: (typeof wanted)[number]): boolean =>
    reading.each(argumentValues(call, path), (value) => reading.matches(values, value));
  const fieldFits = (field: string): boolean =>
    reading.matches(fields, field) && wanted.filter(({ path }) => path[0] === field).every(fits);
  return (operation.length === 0 || operation.includes(call.operation)) &&
    (fields.length === 0 || reading.each(call.fields, fieldFits)) &&
    (!through || keepsWithin(call, through));
}
