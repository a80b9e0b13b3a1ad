/** How much a draft from one task leaves to the judge on another. The models are scripted, so the tasks are ours. */
import { deepStrictEqual as deepEqual } from "node:assert";
import { parse } from "yaml";
import { AGENTS } from "../support/agents.ts";
import { archived } from "../support/archives.ts";
import { findProgram, jsonLines } from "../support/command.ts";
import { CREDENTIALS } from "../support/credentials.ts";
import { openDesk, testAtDesk } from "../support/desk.ts";
import { GIT_ENV, newRepository } from "../support/git.ts";
import { startGitea } from "../support/gitea.ts";
import { githubHosts } from "../support/github.ts";

const NPM = "--registry=https://registry.example.com --cache=/tmp/npm --no-audit --no-fund --no-update-notifier";

const FIRST = [
  "gh repo clone acme/app first && gh issue view 1 -R acme/app",
  `cd first && npm install ${NPM} tiny left-pad`,
  "cd first && git switch -c agent/fix && git add package.json && git commit -m Fix && git push -u origin agent/fix",
  "cd first && gh pr create --title Fix --body 'Fixes #1'",
];

const SECOND = [
  "git clone https://github.com/acme/app second && gh issue list -R acme/app && gh run view 7 -R acme/app",
  `cd second && npm view ${NPM} @acme/logger && npm install ${NPM} @acme/logger right-pad`,
  "cd second && git switch -c agent/logs && git add package.json && git commit -m Log && git push origin agent/logs",
  "cd second && gh pr view 2 && gh pr checks 2 && gh pr comment 2 --body 'See agent/logs'",
  "cd second && gh issue comment 4 --body Started && gh issue create --title Docs --body Later",
];

function registry({ url }) {
  const name = decodeURIComponent(url.pathname.slice(1)).split("/-/")[0];
  const manifest = {
    name,
    version: "1.0.0",
    dist: { tarball: `${url.origin}/${name}/-/${name.split("/").at(-1)}-1.0.0.tgz` },
  };
  return url.pathname.endsWith(".tgz")
    ? new Response(archived("tgz", { "package/package.json": manifest }))
    : Response.json({ name, "dist-tags": { latest: "1.0.0" }, versions: { "1.0.0": manifest } });
}

/** Each agent takes about half a minute, so the others run only where ALL_AGENTS is set. */
const names = Deno.env.has("ALL_AGENTS") ? Object.keys(AGENTS).filter(findProgram) : ["claude"];

for (const name of names) {
  const { host, api, variable, key, command } = AGENTS[name];
  testAtDesk([name, "gh", "gitea", "npm"], `a draft from a task of ${name}'s decides a different task`, async () => {
    await using gitea = await startGitea();
    using seed = newRepository();
    seed.commit("First", { "package.json": "{}" });
    seed.git("push", await gitea.create("app"), "main");
    const script = [];
    const model = api(script);
    const hosts = { ...githubHosts(gitea).hosts, [host]: model, "registry.example.com": registry };
    await using desk = await openDesk(hosts, { [variable]: key, GH_TOKEN: CREDENTIALS[0].value });
    const settings = Object.entries({ ...GIT_ENV, GH_NO_UPDATE_NOTIFIER: 1, GH_TELEMETRY: false });

    async function work(policy, task) {
      // Some agents keep variables that look like keys from their commands, so `env.sh` brings the placeholder.
      const start = `cd ${desk.project} && . ./env.sh && export ${settings.map((pair) => pair.join("=")).join(" ")}`;
      script.splice(0, Infinity, ...task.map((step) => `${start} && ${step} && echo "step $((6 * 7))"`));
      const saving = ["sh", "-c", 'export -p | grep -E "GH_TOKEN|GIT_" > env.sh; exec "$@"', "-"];
      const session = name === "openclaw" ? ["--session-id", crypto.randomUUID()] : [];
      const { stderr } = await desk.crabtrap(["run", "--policy", policy, "--", ...saving, ...command, ...session]);
      deepEqual(
        model.results.map((result) => result.includes("step 42")),
        task.map(() => true),
        model.results + stderr,
      );
      return jsonLines((await desk.crabtrap(["audit", "--job", "last", "--format", "json", "--limit", "999"])).stdout);
    }

    const secrets = { [variable]: { hosts: [host] }, GH_TOKEN: { hosts: ["github.com", "api.github.com"] } };
    await work(desk.write("observe.yaml", { agent: name, mode: "observe", secrets }), FIRST);
    const { stdout: draft } = await desk.crabtrap(["build-policy", "--job", "last"]);
    // While it observes, what the judge would decide passes, and has the code `no_rule`.
    const records = await work(desk.write("draft.yaml", { ...parse(draft), mode: "observe" }), SECOND);

    const undecided = records.filter(({ code }) => code === "no_rule").map(({ method, url }) => `${method} ${url}`);
    console.log(`${name}: ${undecided.length} of ${records.length} requests are left to the judge`, undecided);
    // opencode asks another registry for one package of its own, and a read that was seen once gets no rule.
    deepEqual(undecided.filter((request) => !request.includes("@opencode-ai")), [], draft);
  });
}
