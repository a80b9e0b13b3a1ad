/** A body as JSON or as GraphQL calls. What could be read in more than one way is not read at all. */
import type { DocumentNode, FragmentDefinitionNode, SelectionSetNode } from "graphql";
import { Kind, parse } from "graphql/language";

const MAX_GRAPHQL_TOKENS = 50_000;

/** A string, with its colon if it is a key; or a brace. */
const JSON_TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"(\s*:)?|[{}]/g;

/** Nothing if it is malformed or has a key twice, even in another letter case, since parsers differ on which one wins. */
export function readJson(text: string): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text);
    const open: Set<string>[] = [];
    for (const [token, colon] of text.matchAll(JSON_TOKEN)) {
      if (token === "{") open.push(new Set());
      else if (token === "}") open.pop();
      else if (
        colon && open.at(-1)!.size === open.at(-1)!.add(foldedKey(JSON.parse(token.slice(0, -colon.length)))).size
      ) return undefined;
    }
  } catch {
    return undefined;
  }
  return value;
}

/** Go matches keys whatever their case, and takes `ſ` for `s`. */
export function foldedKey(key: string): string {
  return key.toUpperCase().toLowerCase();
}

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
