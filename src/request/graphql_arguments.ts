/** What a GraphQL call selects and passes, through its variables, aliases and fragments. Each walk is linear. */
import type { FieldNode, SelectionSetNode, ValueNode } from "graphql";
import { Kind } from "graphql/language";
import { WrittenNumber } from "../json.ts";
import type { GraphqlCall } from "./graphql.ts";
import { jsonAt } from "./parameters.ts";

/** The fields that these selections hold directly, or in their fragments. */
export function selected({ fragments }: GraphqlCall, selections: (SelectionSetNode | undefined)[]): FieldNode[] {
  const fields: FieldNode[] = [];
  const sets = new Set(selections);
  for (const set of sets) {
    for (const node of set?.selections ?? []) {
      if (node.kind === Kind.FIELD) fields.push(node);
      else sets.add((node.kind === Kind.INLINE_FRAGMENT ? node : fragments.get(node.name.value))?.selectionSet);
    }
  }
  return fields;
}

/**
 * The values at a path such as `repository.owner` or `createIssue.input.title`: fields, an argument, then keys in it.
 * None if the call lacks the first field. `undefined` stands for a value that is missing.
 */
export function argumentValues(call: GraphqlCall, path: string[]): unknown[] {
  const named = (name: string, sets: (SelectionSetNode | undefined)[]): FieldNode[] =>
    selected(call, sets).filter((field) => field.name.value === name);
  let found: unknown[] = [];
  let fields = named(path[0], [call.definition.selectionSet]);
  for (let at = 1; fields.length > 0; at++) {
    const given = (field: FieldNode) => field.arguments?.filter(({ name }) => name.value === path[at]) ?? [];
    found = found.concat(valuesAt(call, fields.flatMap(given).map(({ value }) => value), path.slice(at + 1)));
    const without = fields.filter((field) => given(field).length === 0);
    fields = at + 1 < path.length ? named(path[at], without.map(({ selectionSet }) => selectionSet)) : [];
    if (without.length > 0 && fields.length === 0) found.push(undefined);
  }
  return found;
}

function valuesAt({ variables, definition }: GraphqlCall, nodes: ValueNode[], path: string[]): unknown[] {
  const defaults = Map.groupBy(definition.variableDefinitions ?? [], ({ variable }) => variable.name.value);
  const met = new Set<string>();
  const at = (node: ValueNode | undefined, rest: string[]): unknown[] => {
    if (node?.kind === Kind.VARIABLE) {
      const name = node.name.value;
      // A large variable may be used many times.
      if (met.size === met.add(`${name} ${rest.length}`).size) return [];
      if (Object.hasOwn(variables, name)) return jsonAt(variables[name], rest, false);
      return defaults.get(name)?.flatMap(({ defaultValue }) => at(defaultValue, rest)) ?? [undefined];
    }
    if (node?.kind === Kind.LIST && node.values.length > 0) return node.values.flatMap((item) => at(item, rest));
    if (rest.length === 0) return [node && scalarOf(node)];
    const fields = node?.kind === Kind.OBJECT ? node.fields.filter(({ name }) => name.value === rest[0]) : [];
    return fields.length > 0 ? fields.flatMap(({ value }) => at(value, rest.slice(1))) : [undefined];
  };
  return nodes.flatMap((node) => at(node, path));
}

/** A list or an object is given as its node, which no listed value equals. */
function scalarOf(node: ValueNode): unknown {
  if (node.kind === Kind.INT || node.kind === Kind.FLOAT) return new WrittenNumber(node.value);
  return node.kind === Kind.NULL ? null : "value" in node ? node.value : node;
}

/** The parts of a paged list, by Relay's convention. */
const PAGING = ["nodes", "edges", "node", "pageInfo"];

/**
 * Whether the call keeps within `through`. Under a field that it names, any object may be selected; under any other,
 * only scalars, and the objects that a path such as `parent.owner` names.
 */
export function keepsWithin(call: GraphqlCall, through: string[]): boolean {
  const leadsTo = (path: string): boolean => through.some((entry) => `${entry}.`.startsWith(`${path}.`));
  const met = new Map<SelectionSetNode, Set<string>>();
  /** `closed` is the path from the first field that is not listed, as far as an entry could name it. */
  const open = [{ set: call.definition.selectionSet, closed: "" }];
  const visit = (set: SelectionSetNode | undefined, closed: string): void => {
    const states = set && met.getOrInsertComputed(set, () => new Set());
    if (states && states.size < states.add(closed).size) open.push({ set, closed });
  };
  for (const { set, closed } of open) {
    for (const node of set.selections) {
      if (node.kind === Kind.FRAGMENT_SPREAD) visit(call.fragments.get(node.name.value)?.selectionSet, closed);
      else if (node.kind === Kind.INLINE_FRAGMENT || isPaging(node)) visit(node.selectionSet, closed);
      else if (node.selectionSet) {
        const path = closed ? `${closed}.${node.name.value}` : node.name.value;
        if (closed && !leadsTo(path)) return false;
        visit(node.selectionSet, !closed && through.includes(path) ? "" : leadsTo(path) ? path : "*");
      }
    }
  }
  return true;
}

const isPaging = (field: FieldNode): boolean => PAGING.includes(field.name.value) && !field.arguments?.length;
