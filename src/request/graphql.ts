/** The operations that a GraphQL request asks for. */
import type { DocumentNode, FragmentDefinitionNode, OperationDefinitionNode, SelectionSetNode } from "graphql";
import { Kind, Lexer, parse, Source, TokenKind } from "graphql/language";
import { isJsonObject, readJsonDocument } from "../json.ts";
import { type BodyView, decoding, UnreadableBody } from "./body.ts";
import { looseKey } from "./form.ts";
import { bodyParameters, type Fields, jsonAt, NO_PARAMETERS, queryFields } from "./parameters.ts";
import type { Url } from "./url.ts";

/** Each counts over the whole request, with every document of a batch. */
const LIMITS = { characters: 4 * 1024 * 1024, tokens: 50_000, operations: 100, fragments: 1000 };
const MAX_DEPTH = 128;

export interface GraphqlCall {
  operation: string;
  /** The top-level fields, by their real names. */
  fields: string[];
  definition: OperationDefinitionNode;
  fragments: Map<string, FragmentDefinitionNode>;
  variables: Record<string, unknown>;
}

/** These name a document that the server holds, which cannot be read here. */
const STORED = ["documentId", "doc_id", "queryId", "query_hash", "operationId"].map(looseKey);
/** Without a document of its own, these show that a request means one that the server holds. */
const BESIDE_A_DOCUMENT = ["id", "operationName", "variables", "extensions"].map(looseKey);

/** What one place gives for a parameter: the query, a form, or one call of a JSON batch. */
type Place = (key: string) => unknown[];

const byQuery = (): Map<string, GraphqlCall[] | undefined> => new Map();

/**
 * Every operation of every document, in the query and in the body, since servers differ on which they take. Nothing
 * where one cannot be read. Throws `UnreadableBody`.
 */
export function graphqlCalls(url: Url, body: BodyView): GraphqlCall[] | undefined {
  return body.reading(byQuery).getOrInsertComputed(url.query, () => readCalls(url, body));
}

function readCalls(url: Url, body: BodyView): GraphqlCall[] | undefined {
  const bare = /^application\/graphql(?:;|$)/i.test(body.type);
  const { kind, form, calls } = bare ? NO_PARAMETERS : bodyParameters(body);
  if (kind === "doubt" || kind === "other" || calls.some((call) => !isJsonObject(call))) return undefined;
  if (calls.length > LIMITS.operations) throw tooMany("operations");
  const inFields = (fields: Fields): Place => (key) => fields.at([key], true);
  const inJson = (call: unknown): Place => (key) => jsonAt(call, [key], true).filter((value) => value != null);
  const [inQuery, inForm] = [inFields(queryFields(url)), inFields(form)];
  const inBody = bare ? [inJson({ query: body.text })] : kind === "form" ? [inForm] : calls.map(inJson);
  // A body that brings no document may be an upload's `operations`, or name a stored one in a way of its own.
  if (inBody.some((place) => place("query").length === 0) || inQuery("id").length > 0) return undefined;
  const reader = new DocumentReader();
  const found = (inBody.length > 0 ? inBody : [inForm]).map((place) =>
    reader.request((key) => [...inQuery(key), ...place(key), ...place === inForm ? [] : inForm(key)])
  );
  return found.includes(undefined) ? undefined : found.flat() as GraphqlCall[];
}

function tooMany(what: keyof typeof LIMITS): UnreadableBody {
  return new UnreadableBody(`its GraphQL has more than ${LIMITS[what].toLocaleString("en")} ${what}`);
}

class DocumentReader {
  #left = { ...LIMITS };

  request(place: Place): GraphqlCall[] | undefined {
    const has = (key: string): boolean => place(key).length > 0;
    const sources = place("query");
    if (STORED.some(has) || (sources.length === 0 && BESIDE_A_DOCUMENT.some(has))) return undefined;
    const extensions = place("extensions").map(objectOf);
    if (extensions.some((given) => jsonAt(given, ["persistedquery"], true)[0] !== undefined || !given)) return;
    const given = place("variables");
    const variables = given.length === 0 ? {} : given.length === 1 && objectOf(given[0]);
    if (!variables) return undefined;
    const calls = sources.map((source) => typeof source === "string" ? this.#document(source, variables) : undefined);
    return calls.includes(undefined) ? undefined : calls.flat() as GraphqlCall[];
  }

  /** Every operation in it, whichever one the request names. */
  #document(source: string, variables: Record<string, unknown>): GraphqlCall[] | undefined {
    this.#spend("characters", source.length);
    let document: DocumentNode;
    try {
      this.#measure(source);
      document = parse(source, { noLocation: true });
    } catch (error) {
      if (error instanceof UnreadableBody) throw error;
      return undefined;
    }
    const defined = document.definitions.filter((node) => node.kind === Kind.FRAGMENT_DEFINITION);
    const operations = document.definitions.filter((node) => node.kind === Kind.OPERATION_DEFINITION);
    this.#spend("fragments", defined.length);
    this.#spend("operations", operations.length);
    const fragments = new Map(defined.map((node) => [node.name.value, node]));
    if (operations.length === 0 || fragments.size < defined.length) return undefined;
    return operations.map((definition) => {
      const fields = topFields(definition.selectionSet, fragments);
      return { operation: definition.operation, fields, definition, fragments, variables };
    });
  }

  /** The parser recurses, and keeps a token for each comment without counting it. */
  #measure(source: string): void {
    if (source.split("#", LIMITS.tokens + 1).length > LIMITS.tokens) throw tooMany("tokens");
    const lexer = new Lexer(new Source(source));
    for (let depth = 0, kind; (kind = lexer.advance().kind) !== TokenKind.EOF;) {
      this.#spend("tokens", 1);
      if (kind === TokenKind.BRACE_R || kind === TokenKind.BRACKET_R) depth--;
      else if ((kind === TokenKind.BRACE_L || kind === TokenKind.BRACKET_L) && ++depth > MAX_DEPTH) {
        throw new UnreadableBody(`its GraphQL is nested more than ${MAX_DEPTH} deep`);
      }
    }
  }

  #spend(what: keyof typeof LIMITS, amount: number): void {
    if ((this.#left[what] -= amount) < 0) throw tooMany(what);
  }
}

/** A query or a form gives an object as JSON text. One in brackets, as `variables[a]=1`, is not read. */
function objectOf(given: unknown): Record<string, unknown> | undefined {
  if (typeof given !== "string") return isJsonObject(given) && !Object.isFrozen(given) ? given : undefined;
  const json = decoding(() => readJsonDocument(given || "null"));
  const value = json && !json.twinKeys && (json.value ?? {});
  return isJsonObject(value) ? value : undefined;
}

function topFields(top: SelectionSetNode, fragments: Map<string, FragmentDefinitionNode>): string[] {
  const fields = new Set<string>();
  const sets = new Set([top]);
  for (const { selections } of sets) {
    for (const node of selections) {
      if (node.kind === Kind.FIELD) fields.add(node.name.value);
      else sets.add((node.kind === Kind.INLINE_FRAGMENT ? node : fragments.get(node.name.value))?.selectionSet ?? top);
    }
  }
  if (fields.size > 1) fields.delete("__typename");
  return [...fields];
}
