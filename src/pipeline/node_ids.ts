/**
 * Binds GitHub's node ids to repositories. An id is opaque, so the proxy learns it from GitHub's own response to a
 * query that names the repository. A request's repositories go into a header, which rules read and its record keeps.
 */
import type { FieldNode } from "graphql";
import { LRUCache } from "lru-cache";
import type { Header } from "../http/message.ts";
import { isJsonObject } from "../json.ts";
import { UnreadableBody } from "../request/body.ts";
import { looseKey } from "../request/form.ts";
import { type GraphqlCall, graphqlCalls } from "../request/graphql.ts";
import { argumentValues, selected } from "../request/graphql_arguments.ts";
import { HeavyBody, LightBody } from "../request/light_body.ts";
import type { RequestView } from "../request/view.ts";
import type { Context } from "./context.ts";

const HEADER = "Crabtrap-Repository";
/** Of one field. The ids under any more stay unknown. */
const MAX_ALIASES = 2;
const NAME = /^[\w.-]{1,100}$/;

/** For each field that acts on a node, the argument that names it, and those that may name others. */
const TARGETS = new Map([
  ["node", ["id"]],
  ["addComment", ["input.subjectId"]],
  ["addPullRequestReview", ["input.pullRequestId"]],
  ["createPullRequest", ["input.repositoryId", "input.headRepositoryId"]],
  ["createIssue", ["input.repositoryId", "input.parentIssueId"]],
]);

/** The ways from a repository to itself, and to what belongs to it. */
const OWN_NODES = ["", "issue.", "pullRequest.", "issueOrPullRequest.", "issues.nodes.", "pullRequests.nodes."]
  .map((path) => `${path}id`.split("."));

/** A repository can be given away, so an id is forgotten. `gh` looks one up before each use. */
const repositories = new LRUCache<string, string>({ max: 20_000, ttl: 3600_000 });

const isOurs = (name: string): boolean => looseKey(name) === looseKey(HEADER);

export function bindsNodes({ view: { url }, policy }: Context): boolean {
  return url.path.endsWith("/graphql") &&
    policy.rules.placed(url).some(({ when }) => Object.keys(when?.headers ?? {}).some(isOurs));
}

/** Drops the agent's own header. The proxy's is there only if it knows every node that the request acts on. */
export async function noteRepositories({ view }: Context): Promise<void> {
  const { headers, url } = view;
  headers.splice(0, Infinity, ...headers.filter(([name]) => !isOurs(name)));
  try {
    const ids = graphqlCalls(url, await view.body())?.flatMap(targetsOf) ?? [];
    const names = new Set(
      ids.map((id) => typeof id === "string" ? repositories.get(`${url.origin} ${id}`) : undefined),
    );
    if (!names.has(undefined)) headers.push(...[...names].map((name): Header => [HEADER, name!]));
  } catch (error) {
    // The decision meets the same error, and knows what to do with it.
    if (!(error instanceof UnreadableBody || error instanceof HeavyBody)) throw error;
  }
}

function targetsOf(call: GraphqlCall): unknown[] {
  return call.fields.flatMap((field) => {
    const paths = TARGETS.get(field)?.map((path) => argumentValues(call, [field, ...path.split(".")]));
    return paths ? [...paths[0], ...paths.slice(1).flat().filter((id) => id != null)] : [undefined];
  });
}

/** What learns the ids in the response to this request, if that can name any. */
export function nodeLearner({ url, held }: RequestView): ((response: unknown) => void) | undefined {
  const [call, another] = held instanceof LightBody && graphqlCalls(url, held) || [];
  if (call?.operation !== "query" || another) return undefined;
  const [owner, name] = ["owner", "name"].map((argument) => {
    const [value, ...others] = new Set(argumentValues(call, ["repository", argument]));
    return typeof value === "string" && NAME.test(value) && others.length === 0 ? value : undefined;
  });
  if (!owner || !name) return undefined;
  return (response) => {
    for (const path of OWN_NODES) {
      for (
        const id of foundAt(call, [call.definition], [isJsonObject(response) && response.data], ["repository", ...path])
      ) {
        if (typeof id === "string" && id.length < 200) repositories.set(`${url.origin} ${id}`, `${owner}/${name}`);
      }
    }
  };
}

/** A response is keyed by aliases, and `id: description` would let the agent choose an id. So the path has real names. */
function foundAt(
  call: GraphqlCall,
  within: Pick<FieldNode, "selectionSet">[],
  values: unknown[],
  [name, ...rest]: string[],
): unknown[] {
  if (name === undefined) return values;
  const byKey = Map.groupBy(
    selected(call, within.map((node) => node.selectionSet)),
    (it) => (it.alias ?? it.name).value,
  );
  const keys = [...byKey].filter(([, fields]) => fields.every((field) => field.name.value === name));
  return keys.slice(0, MAX_ALIASES).flatMap(([key, fields]) =>
    foundAt(call, fields, values.filter(isJsonObject).flatMap((object) => object[key]), rest)
  );
}
