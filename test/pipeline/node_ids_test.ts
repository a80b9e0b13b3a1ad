import { deepStrictEqual as deepEqual, strictEqual as equal } from "node:assert";
import { gzipSync } from "node:zlib";
import { FRAMINGS } from "../support/framings.ts";
import { startInProcess } from "../support/in_process.ts";
import { startOrigin } from "../support/origin.ts";

Deno.test("a node id is bound only to the repository for which GitHub gave it as an id", async () => {
  let data;
  await using origin = await startOrigin({
    secure: false,
    respond: (_, response) => response.setHeader("content-encoding", "gzip").end(gzipSync(JSON.stringify({ data }))),
  });
  await using proxy = await startInProcess({
    use: { github: { host: origin.url, write: "acme/app" } },
    allow: { exact: `${origin.url}/api/graphql`, when: { graphql: { operation: "query" } } },
    private: [origin.authority],
  });
  async function send(body, headers = []) {
    headers = [["Content-Type", "application/json"], ...headers];
    await FRAMINGS.whole(proxy.port, {
      method: "POST",
      url: `${origin.url}/api/graphql`,
      headers,
      body: JSON.stringify(body),
    });
    return proxy.records.at(-1).decision;
  }
  const comment = (ids, headers = []) => {
    const fields = ids.map((id, at) => `a${at}: addComment(input: { subjectId: "${id}" }) { clientMutationId }`);
    return send({ query: `mutation { ${fields.join(" ")} }` }, headers);
  };
  const [app, other] = ["app", "other"].map((name) => `repository(owner: "acme", name: "${name}")`);
  const lessons = [
    [
      "allow",
      `{ ${app} { issue: issueOrPullRequest { ... on Issue { id } } } }`,
      (id) => ({ repository: { issue: { id } } }),
    ],
    [
      "allow",
      `{ r: ${app} { pullRequests { nodes { n: id } } } }`,
      (n) => ({ r: { pullRequests: { nodes: [{ n }] } } }),
    ],
    ["deny", `{ ${other} { issue { id } } }`, (id) => ({ repository: { issue: { id } } })],
    ["deny", `{ ${app} { issue { id: title } } }`, (id) => ({ repository: { issue: { id } } })],
    ["deny", `{ ${app} { issue: parent { id } } }`, (id) => ({ repository: { issue: { id } } })],
    ["deny", `{ ${app} { issue { id @skip(if: true) id: title } } }`, (id) => ({ repository: { issue: { id } } })],
    ["deny", `{ a: ${app} { id } repository: node(id: "x") { id } }`, (id) => ({ repository: { id } })],
    ["deny", `{ a: ${app} { id } ${other} { id } }`, (id) => ({ repository: { id } })],
    ["deny", `query A { ${app} { id } } query B { ${other} { id } }`, (id) => ({ repository: { id } })],
  ];
  for (const [at, [decision, query, response]] of lessons.entries()) {
    equal(await comment([`I_${at}`]), "deny");
    data = response(`I_${at}`);
    equal(await send({ query }), "allow");
    equal(await comment([`I_${at}`]), decision, query);
  }

  equal(await comment(["I_0", "I_1"]), "allow");
  deepEqual(proxy.records.at(-1).headers.at(-1), ["Crabtrap-Repository", "acme/app"]);
  equal(await comment(["I_0", "I_2"]), "deny");
  equal(await comment(["I_0", "I_unknown"], [["Crabtrap-Repository", "acme/app"]]), "deny");
  const parent = 'mutation { createIssue(input: { repositoryId: "I_0", parentIssueId: "I_2" }) { clientMutationId } }';
  equal(await send({ query: parent }), "deny");
});
