/** GitHub as `gh` meets it: its own GraphQL schema over made-up data, a few REST calls, and Gitea for git. */
import { buildSchema, execute, getNullableType, isListType, parse } from "graphql";

export function githubSchema() {
  const file = new URL("schema.graphql", import.meta.resolve("@octokit/graphql-schema"));
  return buildSchema(Deno.readTextFileSync(file), { assumeValid: true });
}

const TIME = "2026-01-01T00:00:00Z";
const USER = { __typename: "User", id: "U_1", login: "acme", name: "Acme" };

/** The hosts for `openDesk`. `done` lists the mutations that reached it, each with the node that it named. */
export function githubHosts(gitea) {
  const [schema, done, pulls] = [githubSchema(), [], []];
  const page = (nodes) => ({ nodes, totalCount: nodes.length, pageInfo: { hasNextPage: false } });
  const checks = {
    commit: {
      statusCheckRollup: {
        contexts: page([{ __typename: "CheckRun", name: "test", status: "COMPLETED", conclusion: "SUCCESS" }]),
      },
    },
  };
  const repository = ({ owner, name }) => {
    const url = `https://github.com/${owner}/${name}`;
    const issue = ({ number }) => ({
      __typename: "Issue",
      id: `I_${name}_${number}`,
      number,
      title: "A bug",
      state: "OPEN",
      url,
    });
    return {
      id: `R_${name}`,
      name,
      owner: USER,
      url,
      hasIssuesEnabled: true,
      viewerPermission: "WRITE",
      defaultBranchRef: { name: "main" },
      issue,
      issueOrPullRequest: issue,
      issues: page([issue({ number: 1 })]),
      pullRequest: () => pulls[0],
      pullRequests: () => page(pulls),
    };
  };
  const mutation = (name, key, result) => ({ input }) => (done.push(`${name} ${input[key]}`), result(input));
  const rootValue = {
    repository,
    viewer: USER,
    node: () => pulls[0],
    createPullRequest: mutation("createPullRequest", "repositoryId", (input) => {
      const [id, url] = ["PR_app_2", "https://github.com/acme/app/pull/2"];
      const more = { state: "OPEN", author: USER, headRepositoryOwner: USER, commits: page([checks]) };
      pulls.push({ ...input, ...more, __typename: "PullRequest", id, number: 2, url, mergeStateStatus: "CLEAN" });
      return { pullRequest: pulls[0] };
    }),
    addPullRequestReview: mutation("addPullRequestReview", "pullRequestId", () => ({})),
    createIssue: mutation(
      "createIssue",
      "repositoryId",
      () => ({ issue: { id: "I_app_3", url: "https://github.com/acme/app/issues/3" } }),
    ),
    addComment: mutation(
      "addComment",
      "subjectId",
      () => ({ commentEdge: { node: { url: "https://github.com/comment" } } }),
    ),
  };
  const run = {
    id: 7,
    name: "CI",
    workflow_id: 1,
    status: "completed",
    conclusion: "success",
    head_branch: "agent/fix",
  };
  const rest = {
    "/": {},
    "/repos/acme/app/actions/runs/7": { ...run, jobs_url: "https://api.github.com/repos/acme/app/actions/runs/7/jobs" },
    "/repos/acme/app/actions/runs/7/jobs": { total_count: 0, jobs: [] },
    "/repos/acme/app/actions/runs/7/artifacts": { artifacts: [] },
    "/repos/acme/app/actions/workflows/1": { id: 1, name: "CI" },
  };
  return {
    done,
    hosts: {
      async "api.github.com"({ url, json }) {
        if (url.pathname !== "/graphql") return rest[url.pathname] && Response.json(rest[url.pathname]);
        const document = parse(json.query);
        const { data, errors } = await execute({
          schema,
          document,
          rootValue,
          variableValues: json.variables,
          fieldResolver,
        });
        return Response.json({ data, errors });
      },
      async "github.com"(
        { method, url, headers: { "content-type": type = "", "git-protocol": protocol = "", accept }, body },
      ) {
        const headers = { "content-type": type, "git-protocol": protocol, accept, "accept-encoding": "identity" };
        return await gitea.call(url.pathname + url.search, {
          method,
          headers,
          body: body.length > 0 ? body : undefined,
        });
      },
    },
  };
}

/** What the data leaves out is null, or the plainest value of its type. */
function fieldResolver(source, args, _, { fieldName, returnType }) {
  const given = source[fieldName];
  if (given !== undefined) return typeof given === "function" ? given(args) : given;
  const type = getNullableType(returnType);
  if (isListType(type)) return [];
  if (type === returnType) return null;
  const scalars = { Int: 0, Boolean: false, DateTime: TIME };
  return scalars[type.name] ?? type.getValues?.()[0].value ?? (type.getFields ? USER : "");
}
