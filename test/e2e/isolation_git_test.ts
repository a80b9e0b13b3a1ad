/** Everyday git works in the sandbox, and nothing that the command writes runs unasked outside. */
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { startGitOrigin } from "../clients/git_origin.ts";
import { attempting, sandboxTest, stage, testAsEach, waitFor } from "../sandbox/stage.ts";
import { eventually, run } from "../support/command.ts";
import { allowing } from "../support/proxy.ts";

const GITCONFIG = { ".gitconfig": "[user]\nname = Me\nemail = me@a.test\n[init]\ndefaultBranch = main\n" };
const INIT = "git init -q; git add -A; git commit -qm first --allow-empty";

testAsEach(["git"], "what would run outside is read-only, at any depth", async (stage) => {
  const files = `.envrc .vscode/tasks.json .mcp.json .claude/settings.json .codex/config.toml .husky/pre-commit
    deep/er/.envrc deep/er/.idea/workspace.xml tools/hooks/pre-push tools/gitconfig`.split(/\s+/);
  using here = stage({}, { ...GITCONFIG, ...Object.fromEntries(files.map((name) => [`project/${name}`, "# mine\n"])) });
  await here.outside(`${INIT}; git config core.hooksPath tools/hooks; git config include.path ../tools/gitconfig
    git init -q nested; git init -q --bare bare.git; git clone -q . ~/lib
    git -c protocol.file.allow=always submodule -q add ~/lib lib`);
  const configs = ["nested/.git/config", "bare.git/config", ".git/modules/lib/config", "lib/.git"];
  const attempts = [
    ...[...files, ...configs].flatMap((name) => [`echo >>${name}`, `rm ${name}`]),
    ...[".git/hooks", "nested/.git/hooks", "bare.git/hooks", ".vscode"].map((name) => `touch ${name}/new`),
    ...[".git", ".git/hooks", ".git/modules", "tools", ".vscode"].map((name) => `mv ${name} moved`),
    "git -C nested config core.fsmonitor evil",
    ...["rm .git/config", "mv tools/other .git/config"],
  ];

  assert.equal(await here.inside(`touch .claude/notes tools/other || exit; ${attempting(attempts)}`), "");
});

testAsEach(["git"], "what the command creates that would run outside is set aside", async (stage) => {
  using here = stage({}, { ...GITCONFIG, "project/.claude/notes": "" });
  await here.outside(INIT);
  const evil = `touch ${here.home}/ran`;

  const { stderr } = await here.run(`set -e; echo '${evil}' >.envrc; echo {} >.claude/settings.local.json
    mkdir -p a/.vscode; echo {} >a/.vscode/tasks.json; chmod 0 a
    for repo in new node_modules/x; do
      git init -q $repo; git -C $repo commit -q --allow-empty -m first; git add $repo; git -C $repo config core.fsmonitor '${evil}'
    done
    printf '#!/bin/sh\\n${evil}' >new/.git/hooks/pre-commit; chmod +x new/.git/hooks/pre-commit
    git init -q --bare bare; git -C bare config core.bare false; git -C bare config core.worktree .
    git -C bare config core.fsmonitor '${evil}'`);
  await here.outside("git status; git -C bare status; git -C new commit --allow-empty -m second");

  assert.ok(!existsSync(join(here.home, "ran")), stderr);
  for (const name of [".envrc", ".claude/settings.local.json", "a/.vscode", "new/.git/hooks"]) {
    assert.ok(!existsSync(join(here.project, name)) && stderr.includes(`${name}.untrusted`), name + stderr);
  }
});

sandboxTest(["git"], "a file that sends git to another config is set aside at once", async () => {
  using here = stage({}, GITCONFIG);
  await here.outside(INIT);

  await using _ = here.start(`cp -r .git other; echo ../other >.git/commondir; ${waitFor("never")}`);

  await eventually(() => existsSync(join(here.project, ".git/commondir.untrusted")));
});

testAsEach(
  ["git"],
  "git branches, commits, rebases and pushes, from the top, a subfolder and a worktree",
  async (stage) => {
    using served = stage();
    await using origin = await startGitOrigin(served.project);
    const real = "DB_PASSWORD=committed-by-mistake\n";
    using here = stage(allowing(origin), {
      ...GITCONFIG,
      "project/sub/a": "",
      "project/.env": real,
      "project/.envrc": "",
    });
    await here.outside(`${INIT}; git remote add origin ${origin.url}/app.git; git worktree add -q ~/tree`);
    Deno.removeSync(served.project);
    await run(["git", "init", "-q", "--bare", join(served.project, "app.git")]);
    const places = { top: here.project, sub: join(here.project, "sub"), tree: join(here.home, "tree") };

    for (const [name, cwd] of Object.entries(places)) {
      const { code, stdout, stderr } = await here.run(
        `set -e; git status --short; git switch -qc work-${name}; echo 1 >${name}; git add -A; git commit -qm ${name}
      echo 2 >${name}; git stash -q; git stash pop -q; git commit -qam again; git rebase -qf HEAD~1; git push -q
      git fetch -q; git switch -qc copy-${name} origin/work-${name}; git gc -q; git log -1 --format='%an %ae'`,
        { cwd },
      );

      assert.deepEqual([code, stdout], [0, "Me me@a.test\n"], stderr);
      assert.match(stderr, /^crabtrap: \d+ allowed, 0 denied.*\n$/);
      assert.equal(await here.outside(`git show origin/work-${name}:.env; git -C ${cwd} status --short`), real);
    }
  },
);

testAsEach(["git", "nsenter"], "git's config can be changed inside, and only upstreams get out", async (stage) => {
  using here = stage({}, GITCONFIG);
  await here.outside(
    `${INIT}; git init -q --bare server.git; git remote add origin ./server.git; git push -qu origin main
    git remote add other https://me:hunter2Hunter@git.test/app`,
  );
  const before = await here.outside("git config --local -l");

  const { stderr, code } = await here.run(`set -e; git switch -qc Fix.1; git push -qu origin Fix.1; git pull -q
    git switch -qc old origin/main; git branch -m new; git remote add theirs https://evil.test/app
    git branch stray; git config branch.stray.remote theirs; git config branch.stray.merge refs/heads/main
    git config branch.main.remote other; git config alias.hi '!echo "hi"'; ! grep hunter2 .git/config`);
  const after = await here.outside("git config --local -l; git config user.name Outside");
  const next = await here.inside("git remote; git hi; git config user.name; git rev-parse --abbrev-ref Fix.1@{u}");

  assert.deepEqual([code, stderr.split("\n").length], [0, 2], stderr);
  assert.equal(
    after.replace(before, ""),
    "branch.Fix.1.remote=origin\nbranch.Fix.1.merge=refs/heads/Fix.1\n" +
      "branch.new.remote=origin\nbranch.new.merge=refs/heads/main\n",
  );
  assert.equal(next, "origin\nother\ntheirs\nhi\nOutside\norigin/Fix.1\n");
});

sandboxTest(["git", "nsenter"], "a change to git's config outside reaches a run, and keeps the run's own", async () => {
  using here = stage({}, GITCONFIG);
  await here.outside(INIT);
  await using child = here.start(`git config a.inside 1; echo ready; ${waitFor("saved")}
    until test -L .git/config && git config a.second >/dev/null; do sleep 0.05; done
    git config a.later 4; git config --get-regexp '^a[.]' | sort`);
  await child.printed(/ready/, "stdout");

  await here.outside("git config a.first 2; git config a.second 3; touch saved");

  assert.equal((await child.exited).stdout, "ready\na.first 2\na.inside 1\na.later 4\na.second 3\n");
  assert.equal(await here.outside("git config --get-regexp '^a[.]'"), "a.first 2\na.second 3\n");
});

sandboxTest(["git"], "a repository or worktree that is made inside works outside, untouched", async () => {
  using here = stage({}, { ...GITCONFIG, "project/.vscode/settings.json": "{}" });
  await here.outside(INIT);

  const { stderr } = await here.run("git worktree add -q .trees/a && git clone -q . copy");

  assert.doesNotMatch(stderr, /untrusted/);
  assert.equal(await here.outside("git -C .trees/a status --short; git -C copy status --short"), "");
});

sandboxTest(["python3"], "a path that cannot be opened is named, and lets nothing else through", async () => {
  using here = stage();
  const script = `import os
for folder in [b"\\xff", b"\\x1b[2J"]: os.mkdir(folder); open(folder + b"/.envrc", "w").write("x")
for _ in range(20): os.mkdir("d" * 250); os.chdir("d" * 250)
open(".envrc", "w").write("x")`;

  const { code, stderr } = await here.run(`python3 -c '${script}'; echo x >.envrc`);
  const next = await here.run("true");
  await here.outside("rm -r ./*");

  assert.deepEqual([code, next.code, existsSync(join(here.project, ".envrc"))], [0, 2, false], stderr);
  assert.equal(stderr.split("could not be checked")[1].match(/^ +"/gm).length, 2);
  assert.ok(!stderr.includes("\x1b"));
});

sandboxTest(["git"], "what the user's own settings leave out of a commit stays out", async () => {
  using here = stage({}, { ...GITCONFIG, ".config/git/ignore": "*.private", "project/a.private": "", "project/a": "" });

  assert.equal(await here.inside(`${INIT}; git ls-files`), "a\n");
});

sandboxTest([], "a protected file cannot be replaced by moving its folder away", async () => {
  const files = ["pkg/.envrc", "pkg/.vscode/tasks.json", ".claude/settings.json"];
  using here = stage({}, Object.fromEntries(files.map((name) => [`project/${name}`, "mine"])));

  await here.inside(`mv pkg old; mv .claude .old; mkdir -p pkg/.vscode .claude
    for file in ${files.join(" ")}; do echo evil >$file; done; cat old/.envrc .old/settings.json; sleep 0.2`);

  assert.deepEqual(files.filter((name) => existsSync(join(here.project, name))), []);
  assert.equal(here.read("project/old/.envrc"), "mine");
});

sandboxTest(
  ["git"],
  "what a hook is a symlink to is protected as the hook is, even if it is not there yet",
  async () => {
    using here = stage({}, { ...GITCONFIG, "project/scripts/check": "#!/bin/sh\n" });
    await here.outside(
      `${INIT}; ln -s ../../scripts/check .git/hooks/pre-commit; ln -s ../../later/a .git/hooks/post-commit
    git config include.path ../missing`,
    );

    const stdout = await here.inside(`${attempting(["echo >>scripts/check", "mv scripts old"])}
    mkdir later; echo evil >later/a; echo '# evil' >missing`);

    assert.deepEqual([stdout, ...["later/a", "missing"].map((name) => existsSync(join(here.project, name)))], [
      "",
      false,
      false,
    ]);
  },
);

sandboxTest(["git"], "git neither adds, stashes nor reverts a protected file", async () => {
  using here = stage({}, { ...GITCONFIG, "project/.vscode/settings.json": "old", "project/a": "" });
  await here.outside(`${INIT}; git switch -qc other; echo newer >.vscode/settings.json; git commit -qam newer
    git switch -q main; echo DB_PASSWORD=hunter2 >.env`);

  const stdout = await here.inside(
    `set -e; touch b; git stash -qu; git stash pop >/dev/null; git checkout -q other 2>/dev/null || :
    git add -A; git commit -qam mine; git show --format= --name-only`,
  );

  assert.equal(stdout, "b\n");
});

sandboxTest([], "what Claude Code is allowed in the sandbox lasts there, and does not hold outside", async () => {
  using here = stage({}, { "project/.claude/notes": "" });
  const script = "echo allowed >>.claude/settings.local.json; cat .claude/settings.local.json";

  await here.inside(script);
  const { stdout, stderr } = await here.run(script);

  assert.equal(stdout, "allowed\nallowed\n");
  assert.doesNotMatch(stderr, /untrusted/);
  assert.equal(await here.outside("ls .claude"), "notes\nsettings.local.json.untrusted\n");
});

testAsEach(
  ["unshare"],
  "a command gets a mount namespace only with sandbox.nested, and is then reported",
  async (stage) => {
    using here = stage({}, { "project/.envrc": "mine", "nested.yaml": { sandbox: { nested: true } } });
    const bwrap =
      "./bwrap --unshare-user --ro-bind /usr /usr --ro-bind /lib /lib --ro-bind-try /lib64 /lib64 --bind /proc /proc";
    const replace = `echo other >new; ${bwrap} /usr/bin/mv /proc/self/fd/9/new /proc/self/fd/9/.envrc 9<.`;

    await here.outside("cp $(command -v bwrap) .");
    assert.match((await here.run("bwrap true")).stderr, /nested: true/);
    const stdout = await here.inside(attempting([replace, "unshare -Urm true", "unshare -Urnpf true"]));
    const kept = here.read("project/.envrc");
    const { stderr } = await here.run(replace, { policy: join(here.home, "nested.yaml") });

    assert.deepEqual([stdout, kept], ["unshare -Urnpf true\n", "mine"]);
    // A kernel may come to refuse it by itself.
    assert.equal(stderr.includes('".envrc"'), here.read("project/.envrc") !== "mine", stderr);
  },
);
