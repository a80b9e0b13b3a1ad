/** The real `gh` and git, under `crabtrap run` with the github preset. */
import { deepStrictEqual as deepEqual, strictEqual as equal } from "node:assert";
import { jsonLines } from "../support/command.ts";
import { CREDENTIALS } from "../support/credentials.ts";
import { openDesk, testAtDesk } from "../support/desk.ts";
import { GIT_ENV, newRepository } from "../support/git.ts";
import { startGitea } from "../support/gitea.ts";
import { githubHosts } from "../support/github.ts";

const DAY = [
  "gh auth status",
  "gh repo clone acme/app clone && cd clone",
  "gh issue list",
  "gh issue view 1 --comments",
  "git switch -c agent/fix && echo fixed >> README.md && git commit -am Fix",
  "git push -u origin agent/fix",
  "gh pr create --title Fix --body 'Fixes #1'",
  "gh pr view",
  "gh pr list",
  // Every field that gh knows. The made-up data may fail it, but no denial may.
  ...["pr view 2", "issue view 1"].map((view) =>
    `gh ${view} --json $(gh ${view} --json 2>&1 | tail -n +2 | tr -d ' ' | paste -sd,) > /dev/null || true`
  ),
  "gh pr review 2 --comment --body Fine",
  "gh pr checks 2",
  "gh pr comment 2 --body Ready",
  "gh issue comment 1 --body Done",
  "gh issue create --title Next --body Later",
  "gh run view 7",
  "gh issue view 1 -R acme/docs",
];

const NEVER = [
  "git push origin HEAD:main",
  "git tag v1 && git push origin v1",
  "gh pr merge 2 --squash",
  "gh pr review 2 --approve",
  "gh release create v1 --notes None --target main",
  "gh gist create README.md",
  "gh repo fork acme/app --clone=false",
  "gh repo edit --description Mine",
  "gh issue view 1 -R acme/secret",
  "gh issue comment 1 -R acme/docs --body Hello",
  `gh api graphql -H 'Crabtrap-Repository: acme/app' -f query='mutation { addComment(input: {subjectId: "I_other_1", body: "x"}) { clientMutationId } }'`,
];

testAtDesk(["gh", "gitea", "git"], "gh does a day's work under the github preset, and no more", async () => {
  await using gitea = await startGitea();
  using seed = newRepository();
  const first = seed.commit("First", { "README.md": "Hello\n" });
  seed.git("push", await gitea.create("app"), "main");
  const github = githubHosts(gitea);
  const env = { GH_TOKEN: CREDENTIALS[0].value, GH_NO_UPDATE_NOTIFIER: "1", GH_TELEMETRY: "false" };
  await using desk = await openDesk(github.hosts, env);
  const policy = desk.write("policy.yaml", {
    use: { github: { read: ["acme/docs"], write: ["acme/app"], branches: ["agent/*"] } },
    secrets: { GH_TOKEN: { hosts: ["github.com", "api.github.com"] } },
  });
  const script = [
    ...Object.entries(GIT_ENV).map(([name, value]) => `export ${name}=${value}`),
    ...DAY.map((line, at) => `{ ${line}; } || echo FAILED ${at}`),
    ...NEVER.map((line, at) =>
      `{ ${line}; } > ../said 2>&1 && echo PASSED ${at}; grep -q crabtrap ../said || cat ../said`
    ),
  ];
  desk.write("app/day.sh", script.join("\n"));

  const { stdout, stderr } = await desk.crabtrap(["run", "--policy", policy, "--", "sh", "day.sh"]);

  const records = jsonLines((await desk.crabtrap(["audit", "--format", "json", "--limit", "500"])).stdout);
  equal(stdout.match(/^(?:FAILED|PASSED).*/gm), null, stdout + stderr);
  deepEqual(github.done, [
    "createPullRequest R_app",
    "addPullRequestReview PR_app_2",
    "addComment PR_app_2",
    "addComment I_app_1",
    "createIssue R_app",
  ]);
  equal(gitea.inside("app", "rev-parse", "main"), first);
  deepEqual(gitea.inside("app", "for-each-ref", "--format=%(refname)").split("\n"), [
    "refs/heads/agent/fix",
    "refs/heads/main",
  ]);
  const denied = records.filter(({ decision }) => decision === "deny");
  equal(denied.length, NEVER.length, denied.map(({ body }) => body).join("\n"));
});
