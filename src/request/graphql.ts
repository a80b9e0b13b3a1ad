/** The operations in a GraphQL document. */
import type { DocumentNode, FragmentDefinitionNode, SelectionSetNode } from "graphql";
import { Kind, parse } from "graphql/language";

const MAX_GRAPHQL_TOKENS = 50_000;

export interface GraphqlCall {
  operation: string;
  /** The top-level fields, by their real names. */
  fields: string[];
}

/** Every operation in a document, whichever one the request names. Nothing if it is no valid document. */
export function graphqlCalls(source: unknown): GraphqlCall[] | undefined {
  if (typeof source !== "string") return undefined;
  let document: DocumentNode;
  try {
    document = parse(source, { noLocation: true, maxTokens: MAX_GRAPHQL_TOKENS });
  } catch {
    return undefined;
  }
  const defined = document.definitions.filter((node) => node.kind === Kind.FRAGMENT_DEFINITION);
  const operations = document.definitions.filter((node) => node.kind === Kind.OPERATION_DEFINITION);
  if (operations.length === 0 || operations.length > 100) return undefined;
  const fragments = Map.groupBy(defined, ({ name }) => name.value);
  return operations.map(({ operation, selectionSet }) => ({ operation, fields: topFields(selectionSet, fragments) }));
}

function topFields(top: SelectionSetNode, fragments: Map<string, FragmentDefinitionNode[]>): string[] {
  const fields = new Set<string>();
  const sets = new Set([top]);
  for (const { selections } of sets) {
    for (const node of selections) {
      if (node.kind === Kind.FIELD) fields.add(node.name.value);
      else if (node.kind === Kind.INLINE_FRAGMENT) sets.add(node.selectionSet);
      else for (const { selectionSet } of fragments.get(node.name.value) ?? []) sets.add(selectionSet);
    }
  }
  fields.delete("__typename");
  return [...fields];
}
