import assert from "node:assert/strict";
import { withGitLogin } from "../../src/presets/git_login.ts";
import { run, testWith } from "../support/command.ts";
import { policyOf } from "../support/policy.ts";

testWith(["git"], "in the sandbox, an SSH remote that a rule lets git fetch is reached over HTTPS", async () => {
  const urlOf = async (remote, more, isolated) => {
    const policy = policyOf({ use: [{ github: { read: ["acme/app"], host: "git.test" } }], ...more });
    const env = withGitLogin({ GIT_CONFIG_GLOBAL: "/dev/null" }, policy, isolated);
    return (await run(["git", "ls-remote", "--get-url", remote], { env })).stdout.trim();
  };
  const remote = "git@git.test:acme/app.git";

  assert.equal(await urlOf(remote, {}, true), "https://git.test/acme/app.git");
  assert.equal(await urlOf(remote, {}, false), remote);
  assert.equal(await urlOf(remote, { passthrough: ["git.test:22"] }, true), remote);
  assert.equal(await urlOf("git@other.test:app", {}, true), "git@other.test:app");
});
