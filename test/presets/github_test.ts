import { deepStrictEqual as deepEqual, ok, strictEqual as equal, throws } from "node:assert";
import { Buffer } from "node:buffer";
import { getNamedType, isAbstractType, isCompositeType } from "graphql";
import { commandsOf, packOf, PUSH_HEADERS } from "../support/git.ts";
import { githubSchema } from "../support/github.ts";
import { decideText, policyOf } from "../support/policy.ts";

const policy = policyOf({
  use: { github: { read: ["acme/docs", "open/*"], write: ["acme/app"], branches: ["agent/*"] } },
});
const JSON_TYPE = [["Content-Type", "application/json"]];

async function allows(request, body = undefined, headers = [], under = policy) {
  const options = { headers: [...body ? JSON_TYPE : [], ...headers], body: body && JSON.stringify(body) };
  return (await decideText(under, request, options)).decision === "allow";
}

const graphql = (query, variables = {}, headers = []) =>
  allows("POST https://api.github.com/graphql", { query, variables }, headers);

Deno.test("of every operation in GitHub's description, the preset allows reads of its repositories and these writes", async () => {
  const file = new URL("generated/api.github.com.json", import.meta.resolve("@octokit/openapi"));
  const operations = Object.entries(JSON.parse(Deno.readTextFileSync(file)).paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, { operationId }]) => ({ method: method.toUpperCase(), path, operationId }))
  );
  ok(operations.length > 1000);
  /** Tries each with a body and a ref that name the agent's branch, or else main. */
  async function allowed(repository, branch) {
    const [owner, repo] = repository.split("/");
    const given = { owner, repo, org: owner, ref: `heads/${branch}`, branch };
    const body = {
      branch,
      ref: `refs/heads/${branch}`,
      base: branch,
      event: branch === "main" ? "APPROVE" : "COMMENT",
    };
    const found = [];
    for (const { method, path, operationId } of operations) {
      const url = `https://api.github.com${path.replace(/\{([\w-]+)\}/g, (_, name) => given[name] ?? "1")}`;
      if (await allows(`${method} ${url}`, method === "GET" ? undefined : body)) found.push(operationId);
    }
    return found.sort();
  }
  const anywhere = ["meta/get", "meta/root", "rate-limit/get", "users/get-authenticated"];
  const reads = operations.filter(({ method, path }) => method === "GET" && path.startsWith("/repos/{owner}/{repo}"))
    .map(({ operationId }) => operationId).concat(anywhere);
  const talk = [
    "issues/create",
    "issues/create-comment",
    "pulls/create",
    "pulls/create-review-comment",
    "pulls/create-reply-for-review-comment",
    // An object changes nothing until a ref names it.
    "git/create-blob",
    "git/create-tree",
    "git/create-commit",
  ];
  const onItsBranch = [
    "git/create-ref",
    "git/update-ref",
    "repos/create-or-update-file-contents",
    "repos/delete-file",
    "pulls/create-review",
  ];
  deepEqual(await allowed("acme/secret", "agent/x"), anywhere);
  deepEqual(await allowed("acme/docs", "agent/x"), reads.toSorted());
  deepEqual(await allowed("acme/app", "main"), [...reads, ...talk].sort());
  deepEqual(await allowed("acme/app", "agent/x"), [...reads, ...talk, ...onItsBranch].sort());
});

Deno.test("REST cannot reach another branch by another spelling", async () => {
  const api = "https://api.github.com/repos/acme/app";
  const cases = [
    [true, `PATCH ${api}/git/refs/heads/agent/a/b`, { sha: "1" }],
    [true, `PATCH ${api}/git/refs/heads%2Fagent%2Fa`, { sha: "1", force: false }],
    [false, `PATCH ${api}/git/refs/heads/agent/a`, { sha: "1", force: true }],
    [false, `PATCH ${api}/git/refs/heads/agent/a?force=true`, { sha: "1" }],
    [false, `PATCH ${api}/git/refs/heads/agent/..%2Fmain`, { sha: "1" }],
    [false, `PATCH ${api}/git/refs/tags/agent/a`, { sha: "1" }],
    [false, `PUT ${api}/contents/a.txt`, { message: "The default branch" }],
    [false, `PUT ${api}/contents/a.txt?branch=agent/a`, { message: "Which one?" }],
    [false, `PUT ${api}/contents/a.txt?branch=main`, { branch: "agent/a" }],
    [false, `POST ${api}/pulls/1/reviews`, { body: "Pending, and submitted later" }],
    [false, `POST ${api}/pulls`, { head: "agent/a", base: "main", issue: 1 }],
  ];
  for (const [expected, request, body] of cases) equal(await allows(request, body), expected, request);
});

Deno.test("git, downloads and LFS go by the repository", async () => {
  for (
    const [repository, reads, writes] of [["acme/app", true, true], ["open/any", true, false], [
      "acme/app2",
      false,
      false,
    ]]
  ) {
    for (const url of [`https://github.com/${repository}`, `https://github.com/${repository}.git`]) {
      equal(await allows(`GET ${url}/info/refs?service=git-upload-pack`), reads);
      equal(await allows(`POST ${url}/git-upload-pack`), reads);
      equal(await allows(`GET ${url}/info/refs?service=git-receive-pack`), writes);
      for (const [ref, own] of [["heads/agent/a/b", true], ["heads/main", false], ["tags/agent/a", false]]) {
        const body = Buffer.concat([commandsOf([[undefined, "a".repeat(40), `refs/${ref}`]]), packOf([])]);
        const { decision } = await decideText(policy, `POST ${url}/git-receive-pack`, { headers: PUSH_HEADERS, body });
        equal(decision === "allow", writes && own);
      }
    }
    const batch = `POST https://github.com/${repository}.git/info/lfs/objects/batch`;
    equal(await allows(batch, { operation: "download" }), reads);
    equal(await allows(batch, { operation: "upload" }), false);
    for (
      const start of [
        "github.com/$/releases/download",
        "github.com/$/archive",
        "codeload.github.com/$",
        "raw.githubusercontent.com/$",
      ]
    ) {
      equal(await allows(`GET https://${start.replace("$", repository)}/v1/a.zip`), reads);
    }
  }
  const jwt = [{ alg: "HS256", typ: "JWT" }, { iss: "github.com", key: "key1" }].map((part) =>
    btoa(JSON.stringify(part))
  );
  ok(
    await allows(
      `GET https://release-assets.githubusercontent.com/a/1?sig=abc&jwt=${jwt.join(".")}.${"Ab1".repeat(14)}`,
    ),
  );
});

Deno.test("Enterprise Server has its APIs under its own host", async () => {
  const own = policyOf({ use: { github: { host: "git.example.com", read: "acme/app" } } });
  const query = '{ repository(owner: "acme", name: "app") { id } }';
  ok(await allows("GET https://git.example.com/api/v3/repos/acme/app/issues", undefined, [], own));
  ok(await allows("POST https://git.example.com/api/graphql", { query }, [], own));
  ok(own.rules.all.every(({ pattern }) => pattern.host === "git.example.com"));
});

Deno.test("with no branches, write allows no push", () => {
  const { rules } = policyOf({ use: { github: { write: "acme/app", branches: [] } } });
  ok(rules.all.every(({ name }) => !/push|commit|branch/.test(name)));
  ok(rules.all.some(({ name }) => /comment/.test(name)));
});

Deno.test("what the preset is given is checked", () => {
  for (
    const github of [{}, { read: "app" }, { read: "acme/**" }, { write: "acme/.." }, {
      write: "a/b",
      branches: "refs/tags/*",
    }]
  ) {
    throws(() => policyOf({ use: { github } }), /repositories|branches/);
  }
});

Deno.test("a query reads the listed repositories, and cannot walk from one to another", async () => {
  const app = (selection) => graphql(`{ repository(owner: "acme", name: "app") { ${selection} } }`);
  ok(
    await app("owner { login } issues(first: 1) { nodes { author { login } comments(first: 1) { nodes { body } } } }"),
  );
  ok(await app('object(expression: "HEAD:a") { ... on Blob { text } }'));
  ok(await graphql("{ viewer { login } }"));
  const escapes = [
    'owner { repository(name: "secret") { description } }',
    "owner { issues: repositories(first: 9) { nodes { name } } }",
    "issues(first: 1) { nodes { author { ... on User { issues(first: 9) { nodes { body } } } } } }",
    "parent { defaultBranchRef { target { oid } } }",
    "parent { issues(first: 9) { nodes { body } } }",
  ];
  for (const selection of escapes) ok(!await app(selection), selection);
  ok(!await graphql("{ viewer { repositories(first: 9) { nodes { name } } } }"));
  ok(
    !await graphql(
      '{ a: repository(owner: "acme", name: "app") { id } b: repository(owner: "acme", name: "secret") { id } }',
    ),
  );
  ok(!await graphql('{ repository(owner: "open", name: "x") { id } node(id: "R_1") { id } }'));
  ok(!await graphql('{ repository(owner: "acme", name: "x") { id } }'));
});

Deno.test("in GitHub's schema, the fields that a query may go through lead only to parts of one repository", () => {
  const schema = githubSchema();
  const { through } = policy.rules.all.find(({ when }) => when?.graphql).when.graphql;
  const open = new Set([...through, "nodes", "edges", "pageInfo"]);
  const reached = new Set([schema.getType("Repository")]);
  for (const type of reached) {
    if (isAbstractType(type)) { for (const one of schema.getPossibleTypes(type)) reached.add(one); }
    for (const field of Object.values(type.getFields?.() ?? {})) {
      const next = getNamedType(field.type);
      if (open.has(field.name) && isCompositeType(next)) reached.add(next);
    }
  }
  deepEqual(
    [...reached].map(String).filter((name) => /^(?:User|Organization|Team|Enterprise|Project|Gist|Query)/.test(name)),
    [],
  );
});

Deno.test("of every mutation in GitHub's schema, the preset allows three on known nodes, and a commit to its branches", async () => {
  const known = (repository) => [["Crabtrap-Repository", repository]];
  const allowed = [];
  for (const name of Object.keys(githubSchema().getMutationType().getFields())) {
    const mutation = `mutation { ${name}(input: {}) { clientMutationId } }`;
    ok(!await graphql(mutation) && !await graphql(mutation, {}, known("acme/docs")), name);
    if (await graphql(mutation, {}, known("acme/app"))) allowed.push(name);
  }
  deepEqual(allowed, ["addComment", "createIssue", "createPullRequest"]);

  const commit = (branch) =>
    graphql("mutation($input: X!) { createCommitOnBranch(input: $input) { commit { oid } } }", { input: { branch } });
  const own = { repositoryNameWithOwner: "acme/app", branchName: "agent/a" };
  ok(await commit(own));
  for (const other of [{ branchName: "main" }, { repositoryNameWithOwner: "acme/docs" }, { id: "REF_1" }]) {
    ok(!await commit({ ...own, ...other }));
  }
});
