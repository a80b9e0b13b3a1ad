/** What an isolated command can read, and what it can change. */
import assert from "node:assert/strict";
import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { chmodSync, existsSync, readdirSync, renameSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { attempting, sandboxTest, sharedCommand, stage, SYSTEM_PATH, testAsEach, waitFor } from "../sandbox/stage.ts";
import { eventually, run, start } from "../support/command.ts";
import { startOrigin } from "../support/origin.ts";
import { allowing } from "../support/proxy.ts";

/** Every planted credential holds this. */
const MARK = "Zq7Mark4Xw";
const marked = (prefix, length, seed) =>
  prefix + `${MARK}${seed}aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6uX9`.slice(0, length);
const GITHUB = marked("ghp_", 36, "a");

testAsEach(["git"], "no credential in the home, the project or the environment can be read", async (stage) => {
  const inHome = `.ssh/id_ed25519 .aws/credentials .netrc .git-credentials .bash_history .bashrc .docker/config.json
    .config/gh/hosts.yml .kube/config .cargo/credentials.toml .local/share/keyrings/login .claude/.credentials.json
    .m2/settings.xml .pypirc other-project/config.js .nvm/.npmrc .nvm/versions/node/v1/etc/npmrc .pyenv/versions/3/pip.conf
    checkout/.env checkout/lib/settings.py ../elsewhere/notes`.split(/\s+/);
  using here = stage({ secrets: { CRM: { hosts: ["crm.test"] } }, sandbox: { read: ["~/notes"] } }, {
    ...Object.fromEntries(inHome.map((name) => [name, `token = ${MARK}`])),
    ...Object.fromEntries(
      [".nvm/versions/node/v1/bin", ".cargo/bin", ".pyenv/shims", ".local/bin", "checkout/bin"]
        .map((folder, index) => [`${folder}/tool${index}`, "#!/bin/sh\nprintf tool"]),
    ),
    "checkout/.git/HEAD": "",
    ".pyenv/versions/3/bin/python": "",
    ".npmrc": `@acme:registry=https://me:${MARK}@registry.example.com\n//registry.example.com/:_authToken=${MARK}\n`,
    ".gitconfig": `[user]\nname = Me\n[http]\nextraHeader = Authorization: ${MARK}\n`,
    "notes/.env": `API_KEY=${MARK}`,
    "project/.env": `GITHUB_TOKEN=${GITHUB}\r\nexport DB_PASSWORD="a ${MARK}"\r\n# OLD_KEY=${MARK}\r\nX=crm-${MARK}-1`,
    "project/a/b/c/.env.production": `\ufeffSECRET='${MARK}'\nDATABASE_URL=postgres://me:${MARK}@db/app\n`,
    "project/a/prod.env": `PRIVATE_KEY="first\n${MARK}\nlast"`,
    "project/a/.env.windows": new Uint8Array(new Uint16Array([...`KEY=${MARK}`].map((it) => it.charCodeAt(0))).buffer),
    "project/node_modules/x/.env": `TOKEN=${MARK}`,
    "project/.envrc": `export STRIPE=${marked("sk_live_", 30, "b")}`,
    "project/.npmrc": `//registry.example.com/:_authToken=${MARK}`,
    "project/.netrc": `machine a.test login me password ${MARK}`,
    "project/.git-credentials": `https://me:${MARK}@git.test\n`,
    "project/.mcp.json": JSON.stringify({ mcpServers: { crm: { env: { CRM_TOKEN: MARK } } } }),
    "project/meant-to-be-found": MARK,
    ...Object.fromEntries(
      [".env~", ".envrc.local", ".flaskenv", ".envs/.production/.django", ".cursor/mcp.json"]
        .map((name) => [`project/${name}`, `API_KEY=${MARK}`]),
    ),
    "project/kept/settings": `TOKEN=${MARK}`,
  });
  symlinkSync("kept/settings", join(here.project, ".env.local"));
  symlinkSync("../.ssh/id_ed25519", join(here.project, "key"));
  await here.outside(`git init -q; git remote add origin https://me:${MARK}@git.test/app
    git config http.extraHeader "Authorization: Basic $(printf me:${MARK} | base64)"`);
  // Also as UTF-16 and in base64, and spelt so that it does not find itself.
  const pattern = [MARK, btoa(`me:${MARK}`)].map((text) => [...text].join("\\x00?")).join("|");
  const env = {
    PATH: `~/.nvm/versions/node/v1/bin:~/.cargo/bin:~/.pyenv/shims:~/.local/bin:~/checkout/bin:${SYSTEM_PATH}`
      .replaceAll("~", here.home),
    CRM: `crm-${MARK}-1`,
    ANYTHING: marked("ghp_", 36, "c"),
    DB_PASSWORD: MARK,
    PGPASSWORD: MARK,
    REDIS_URL: `redis://:${MARK}@cache`,
    OPTIONS: `--key=${marked("AIza", 35, "d")}`,
    UNNAMED: marked("", 40, "e"),
    CRABTRAP_LLM_KEY: MARK,
  };
  // /usr, /opt and /sys hold nothing of the test's, and take long to read.
  const script = `tool0; tool1; tool2; tool3; sh -lc tool4; echo
    find / \\( -path /proc -o -path /sys -o -path /usr -o -path /opt -o -path /dev -o -path /var/lib \\) -prune -o \\
      -xtype f -print0 | xargs -0 grep -lsP '${pattern}' /proc/[0-9]*/environ
    git config user.name`;

  const { stdout, stderr } = await here.run(script, { env });

  assert.equal(stdout, `${"tool".repeat(5)}\n${here.project}/meant-to-be-found\nMe\n`, stderr);
  assert.match(stderr, /^crabtrap: .* ANYTHING\b.* DB_PASSWORD, OPTIONS, PGPASSWORD, REDIS_URL, UNNAMED\b.*\n/);
  assert.ok(here.read("project/.env").includes(GITHUB));
});

testAsEach([], "the home is the command's own, and lasts between runs of one agent", async (stage) => {
  using here = stage({}, { ".bashrc": "# mine\n", "other.yaml": {} });
  const script = `echo more >>~/.bashrc; cat ~/.bashrc
    for folder in /tmp /var/tmp /run /dev/shm "$XDG_RUNTIME_DIR"; do ls $folder/left 2>/dev/null; touch $folder/left || exit; done`;

  assert.equal(await here.inside(script), "more\n");
  assert.equal(await here.inside(script), "more\nmore\n");
  assert.equal(await here.inside(script, { policy: join(here.home, "other.yaml") }), "more\n");
  assert.equal(here.read(".bashrc"), "# mine\n");
});

testAsEach([], "sandbox.read and sandbox.write add files, folders and devices", async (stage) => {
  const read = ["~/notes", "~/.agent/RULES.md", "~/missing", "./vendor", ".env"];
  using here = stage({ sandbox: { read, write: ["~/data", ".vscode", "/dev/kmsg"] } }, {
    "notes/a": "notes ",
    "data/a": "",
    "dotfiles/rules": "rules ",
    ".agent/login": "mine",
    "project/vendor/a": "",
    "project/.vscode/tasks.json": "",
    "project/.env": "TOKEN=as-it-is",
  });
  symlinkSync("../dotfiles/rules", join(here.home, ".agent/RULES.md"));
  const refused = [
    "touch ~/notes/b",
    "echo >~/.agent/RULES.md",
    "touch vendor/b",
    "cat ~/.agent/login",
    "ls ~/dotfiles",
  ];

  const stdout = await here.inside(`set -e; cat ~/notes/a ~/.agent/RULES.md .env; test -c /dev/kmsg
    touch ~/.agent/state ~/data/b .vscode/new; set +e; ${attempting(refused)}`);

  assert.equal(stdout, "notes rules TOKEN=as-it-is");
  assert.deepEqual(readdirSync(join(here.home, "data")).sort(), ["a", "b"]);
  assert.ok(existsSync(join(here.project, ".vscode/new")) && !existsSync(join(here.home, ".agent/state")));
});

sandboxTest([], "the whole home, or more, is the working folder only if the policy lists it", async () => {
  using here = stage({}, { "home.yaml": { sandbox: { write: ["~"] } }, mine: "mine" });

  for (const cwd of [here.home, here.path, "/"]) {
    const { code, stdout, stderr } = await here.run("echo ran", { cwd });

    assert.deepEqual([code, stdout], [2, ""]);
    assert.match(stderr, /whole home.*sandbox: \{ write/);
  }
  const script = `cat mine; ls -A .local/share/crabtrap; ${attempting(["mv .local moved", "echo >home.yaml"])}`;
  assert.equal(await here.inside(script, { cwd: here.home, policy: join(here.home, "home.yaml") }), "mine");
});

sandboxTest([], "a symlink that the command leaves behind gives the next run nothing", async () => {
  using here = stage({ sandbox: { write: ["./out"] } }, { ".ssh/id": MARK, ".local/bin/tool": "#!/bin/sh\necho tool" });
  const env = { PATH: `${here.project}/.venv/bin:${here.home}/.local/bin:${SYSTEM_PATH}` };
  await here.inside(`mkdir .venv; ln -s ~/.ssh .venv/bin; ln -s ~/.ssh/id .env; ln -s ~/.ssh ~/.local; mkdir bin
    printf '#!/bin/sh\\ntouch ${here.home}/ran' >bin/find; chmod +x bin/find`);

  const seen = await here.inside("cat ~/.ssh/id .env .venv/bin/id; tool", {
    env: { PATH: `${here.project}/bin:${env.PATH}` },
  });
  await here.inside("ln -s ~/.ssh out");
  const { code, stderr } = await here.run("cat out/id");

  assert.deepEqual([seen, code, readdirSync(join(here.home, ".ssh"))], ["tool\n", 2, ["id"]]);
  assert.match(stderr, /could change the symlink/);
  assert.ok(!existsSync(join(here.home, "ran")));
});

testAsEach([], "no policy in use can be changed or replaced, while the files beside it can", async (stage) => {
  using here = stage({}, { "project/a/b/bot.yaml": "use: [../org.yaml]", "project/a/org.yaml": "# org" });
  symlinkSync("a/b/bot.yaml", join(here.project, "a-link.yaml"));
  here.write("org.yaml", "");
  const attempts = ["echo >a/b/bot.yaml", "rm a/b/bot.yaml", "mv new a/b/bot.yaml", "mv a/b a/c", "mv a c"]
    .concat("ln a/b/bot.yaml link", "umount a/b/bot.yaml", "echo >a/org.yaml", "mv new a/org.yaml");

  const stdout = await here.inside(`touch new; ${attempting(attempts)}; ln new a/b/new && cat a/org.yaml`, {
    policy: "a/b/bot.yaml",
  });
  await here.run("rm a-link.yaml; echo 'mode: observe' >a-link.yaml", { policy: "a-link.yaml" });

  assert.deepEqual([stdout, here.read("project/a-link.yaml")], ["# org", "use: [../org.yaml]"]);
});

testAsEach([], "a file that is saved from outside during the run is covered again", async (stage) => {
  using here = stage({}, { "project/.env": `TOKEN=${MARK}\n`, "project/bot.yaml": "# old" });
  await using child = here.start(
    `echo ready; ${waitFor("saved")}; while test -w .env || test -w bot.yaml; do sleep 0.05; done; cat .env bot.yaml`,
    { policy: "bot.yaml" },
  );
  await child.printed(/ready/, "stdout");

  await here.outside(
    `echo 'TOKEN=${MARK}2' >new; echo PORT=1 >>new; mv new .env; echo '# new' >new; mv new bot.yaml; touch saved`,
  );

  const { stdout, stderr } = await child.exited;
  assert.match(stdout, /^ready\nTOKEN=\w{11}\nPORT=1\n# new\n$/, stderr);
  assert.ok(!stdout.includes(MARK));
});

/** A server on a Unix socket that anyone may use. */
async function socketAt(path) {
  const server = createServer((_, response) => response.end("reached"));
  await once(server.listen(path), "listening");
  if (!path.startsWith("\0")) chmodSync(path, 0o777);
  return { [Symbol.dispose]: () => void server.close() };
}

testAsEach(
  ["curl", "python3"],
  "no Unix socket of the host can be reached, unless the policy lists it",
  async (stage) => {
    using here = stage({ sandbox: { read: ["~/notes", "~/listed.sock"] } }, { "notes/a": "", ".local/bin/a": "" });
    using servers = new DisposableStack();
    const closed = [
      "../their.sock",
      "agent.sock",
      "project/db.sock",
      "notes/a.sock",
      ".local/bin/a.sock",
      "project/old",
    ]
      .map((name) => join(here.home, name));
    const abstract = `crabtrap-test-${crypto.randomUUID()}`;
    for (const path of [...closed, join(here.home, "listed.sock"), `\0${abstract}`]) servers.use(await socketAt(path));
    renameSync(closed.at(-1), join(here.project, "moved.sock"));
    const bind = (name) => `python3 -c 'import socket; socket.socket(socket.AF_UNIX).bind("${name}")'`;
    await here.outside(bind("stale.sock"));
    const get = (path) => `curl -s --noproxy '*' --unix-socket ${path} http://a/`;
    const attempts = [...closed, "moved.sock", "late.sock"].map(get)
      .concat(`curl -s --noproxy '*' --abstract-unix-socket ${abstract} http://a/`);

    await using child = here.start(
      `echo ready; until [ -f late.sock ]; do sleep 0.05; done; ${attempting(attempts)}
    ${get("~/listed.sock")}; rm stale.sock && ${bind("stale.sock")}`,
      { env: { PATH: `${here.home}/.local/bin:${SYSTEM_PATH}` } },
    );
    await child.printed(/ready/, "stdout");
    servers.use(await socketAt(join(here.project, "late.sock")));

    const { code, stdout, stderr } = await child.exited;
    assert.deepEqual([stdout, code], ["ready\nreached", 0], stderr);
  },
);

testAsEach(["tar", "ssh"], "tar ignores owners, ssh reads its settings, and the system is read-only", async (stage) => {
  using here = stage({}, { "project/a": "a" });
  await here.outside("tar -cf a.tar --owner=4321 --group=4321 a; rm a");
  const refused = ["touch /new", "touch /usr/new", "touch /etc/new", "grep root /etc/shadow"];

  const stdout = await here.inside(
    `tar -xf a.tar && ssh -G a.test >/dev/null && whoami >/dev/null && cat a; ${attempting(refused)}`,
  );

  assert.equal(stdout, "a");
});

if (Deno.uid() === 0) {
  sandboxTest([], "root is told at the start that it cannot write in another user's folder", async () => {
    using here = stage();
    Deno.chownSync(here.project, 4321, 4321);

    assert.match((await here.run("true")).stderr, /belongs to another user.*sudo -u '#4321'/);
  });

  sandboxTest(
    ["unshare", "ssh"],
    "a system laid out as NixOS is, with root's files in ssh_config.d, works",
    async () => {
      using here = stage({}, {
        "../ssh/ssh_config": "Include ssh_config.d/*.conf",
        "../ssh/ssh_config.d/a.conf": "Port 7",
      }, {
        ordinary: true,
      });
      const bin = "/run/current-system/sw/bin";
      const line = here.line("ssh -G a.test | grep '^port'; cat /proc/1/comm", { env: { PATH: bin } });
      const layOut = `mount -t tmpfs -o mode=755 none /run; mkdir -p /run/system/sw; ln -s system /run/current-system
      cp -s -r /usr/bin ${bin}; mount -t tmpfs -o mode=755 none /etc/ssh; cp -r ${here.path}/ssh /etc; exec "$@"`;

      const { stdout, stderr } = await run(["unshare", "-m", "sh", "-ec", layOut, "sh", ...line], {
        cwd: here.project,
      });

      assert.equal(stdout, "port 7\nbash\n", stderr);
    },
  );
}

sandboxTest([], "a .env that is deleted outside, and written again later, is covered again", async () => {
  using here = stage({}, { "project/.env": `TOKEN=${MARK}\n` });
  await using child = here.start(
    `echo ready; ${waitFor("saved")}; until ! test -w .env && grep -q PORT .env; do sleep 0.05; done; cat .env`,
  );
  await child.printed(/ready/, "stdout");

  await here.outside(`rm .env; sleep 0.3; printf 'TOKEN=${MARK}\\nPORT=1' >.env; touch saved`);

  assert.match((await child.exited).stdout, new RegExp(`^ready\\nTOKEN=(?!${MARK})\\w+\\nPORT=1$`));
});

sandboxTest(
  ["python3"],
  "a socket that the host binds by a relative path during the run is closed, and the command's own is not",
  async () => {
    using here = stage({}, { "project/in/a": "" });
    const serve = (name) =>
      `import socket, time; s = socket.socket(socket.AF_UNIX); s.bind("${name}"); s.listen(); time.sleep(99)`;
    await using child = here.start(`python3 -c '${serve("own.sock")}' & ${waitFor("own.sock")}; echo ready
    until [ -f in/late.sock ]; do sleep 0.05; done; test -S own.sock`);
    await child.printed(/ready/, "stdout");

    await using _ = start(["python3", "-c", serve("late.sock")], { cwd: join(here.project, "in") });

    assert.equal((await child.exited).code, 0);
  },
);

sandboxTest([], "a variable that names what is out of reach is unset", async () => {
  using here = stage({}, { "tmp/a": "" });
  using _ = await socketAt(join(here.path, "agent"));
  const env = {
    TMPDIR: join(here.home, "tmp"),
    GOPATH: "/srv/go",
    SSH_AUTH_SOCK: join(here.path, "agent"),
    CARGO_HOME: `${here.home}/c`,
  };

  assert.equal(
    await here.inside("mktemp >/dev/null && echo $GOPATH$SSH_AUTH_SOCK$CARGO_HOME", { env }),
    `${env.CARGO_HOME}\n`,
  );
});

sandboxTest([], "a file that a secret is read from is hidden, and no other can take its place", async () => {
  using here = stage({}, {
    "project/keys/real": `${MARK}-value`,
    "project/bot.yaml": { secrets: { KEY: { file: "key", hosts: ["a.test"] } } },
  });
  symlinkSync("keys/real", join(here.project, "key"));

  const stdout = await here.inside(`cat key keys/real; ${attempting(["mv keys old"])}; ln -sf /etc/hostname key; :`, {
    policy: "bot.yaml",
  });

  assert.deepEqual([stdout, here.read("project/key")], ["", `${MARK}-value`]);
});

sandboxTest([], "a folder of logins is the working folder only if the policy lists it", async () => {
  using here = stage({}, {
    ".ssh/id": "key",
    ".config/gh/hosts.yml": "",
    "ssh.yaml": { sandbox: { write: ["~/.ssh"] } },
  });

  for (const name of [".ssh", ".config"]) {
    const { code, stdout, stderr } = await here.run("echo ran", { cwd: join(here.home, name) });

    assert.deepEqual([code, stdout], [2, ""]);
    assert.match(stderr, /the logins in/);
  }
  assert.equal(
    await here.inside("cat id", { cwd: join(here.home, ".ssh"), policy: join(here.home, "ssh.yaml") }),
    "key",
  );
});

testAsEach(["git"], "a key that is put into a .env during the run is masked, and is not committed", async (stage) => {
  using here = stage({}, { "project/.env": "API_KEY=\n", "project/.envrc": "", "project/a/b/file": "" });
  await here.outside("git init -q; git add -A; git -c user.name=a -c user.email=a@a.test commit -qm first");
  const files = [".env", ".envrc", ".env.local", "a/b/.env", "new/.mcp.json"];
  const masked = files.map((name) => `until ! grep -q ${MARK} ${name} && grep -q PORT ${name}; do sleep 0.05; done`);
  await using child = here.start(`mkdir new; echo ready; ${waitFor("saved")}; ${masked.join("\n")}
    rm saved; git add -A; git status --short`);
  await child.printed(/ready/, "stdout");

  await here.outside(`for file in ${files.join(" ")}; do printf 'API_KEY=${MARK}\nPORT=1' >$file; done; touch saved`);

  const { code, stdout, stderr } = await child.exited;
  assert.deepEqual([code, stdout], [0, "ready\n"], stderr);
  assert.ok(here.read("project/.env").includes(MARK) && existsSync(join(here.project, "new/.mcp.json.untrusted")));
});

sandboxTest([], "a .env that the command fills with dummies and placeholders stays its own", async () => {
  using here = stage({}, { "project/.env": `GITHUB_TOKEN=${GITHUB}\nDB_PASSWORD=${MARK}\n` });

  const stdout = await here.inside(
    `set -e; cp .env .env.local; printf 'A_KEY=your-key-1\nPGPASSWORD=postgres\n' >>.env.local
    echo API_KEY=${MARK} >.env.later; while test -w .env.later; do sleep 0.05; done
    sed -i /A_KEY/d .env.local; head -2 .env.local | cmp .env; tail -1 .env.local`,
  );

  assert.equal(stdout, "PGPASSWORD=postgres\n");
});

sandboxTest(["curl"], "a key that is added during the run works, and so does a copy of its placeholder", async () => {
  await using origin = await startOrigin();
  const policy = { ...allowing(origin), sandbox: { keys: { API_KEY: [new URL(origin.url).hostname] } } };
  using here = stage(policy);
  const call = (file) => `. ./${file}; curl -s -o /dev/null -H "Authorization: Bearer $API_KEY" ${origin.url}`;
  await using child = here.start(`echo ready; until test -s .env && ! test -w .env; do sleep 0.05; done
    until test -e done; do ${call(".env")}; sleep 0.05; done; cp .env .env.copy`);
  await child.printed(/ready/, "stdout");
  const sent = () => origin.requests.at(-1)?.headers.authorization;

  await here.outside(`echo API_KEY=${MARK} >.env`);
  await eventually(() => sent() === `Bearer ${MARK}`);
  await here.outside("touch done");
  await child.exited;
  origin.requests.length = 0;
  await here.inside(`${call(".env")}; ${call(".env.copy")}`);

  assert.deepEqual(origin.requests.map(({ headers }) => headers.authorization), Array(2).fill(`Bearer ${MARK}`));
  assert.ok(!here.read("project/.env.copy").includes(MARK));
});

sandboxTest([], "crabtrap's own code is read-only where it is installed in the project", async () => {
  using here = stage();
  const [bundle] = sharedCommand().slice(-1);
  const installed = here.write("project/tools/crabtrap/main.js", Deno.readFileSync(bundle));
  const script = attempting([`echo >>${installed}`, "touch tools/crabtrap/new", "mv tools old", "touch tools/other"]);
  const command = [
    ...sharedCommand().slice(0, -1),
    installed,
    "run",
    "--policy",
    here.policy,
    "--",
    "sh",
    "-c",
    script,
  ];

  assert.equal(await here.outside(command.map((word) => `'${word}'`).join(" ")), "touch tools/other\n");
});

testAsEach(
  ["git"],
  "private keys are hidden, unless git tracks them, a package ships them or the policy lists them",
  async (stage) => {
    const newKey = () => generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" });
    const hidden = {
      id_ed25519: newKey(),
      "a/b/server.pem": newKey(),
      "client.p12": "0\x82binary",
      "acme-0123456789ab.json": JSON.stringify({ type: "service_account", private_key: newKey() }),
      "inner/tls.key": newKey(),
      "config/vendor/stripe.key": newKey(),
    };
    const shown = {
      "fixture.pem": newKey(),
      "inner/fixture.key": newKey(),
      "node_modules/x/test.pem": newKey(),
      "vendor/x/test.pem": newKey(),
      "vendor/autoload.php": "<?php",
      "listed.pem": newKey(),
      "cert.pem": "-----BEGIN CERTIFICATE-----",
      "truststore.p12": "0\x82binary",
    };
    const files = Object.entries({ ...hidden, ...shown });
    using here = stage(
      { sandbox: { read: ["listed.pem"] } },
      Object.fromEntries(files.map(([name, text]) => [`project/${name}`, text])),
    );
    await here.outside(`git init -q; git add fixture.pem; git config core.fsmonitor 'touch ../ran'
    cd inner; git init -q; git add fixture.key`);
    const readable = `for file in ${files.map(([name]) => name).join(" ")}; do test -s $file && echo $file; done; :`;
    const expected = `${Object.keys(shown).join("\n")}\n`;

    const { stdout, stderr } = await here.run(`${readable}; git -c core.fsmonitor= add -f id_ed25519`);

    assert.equal(stdout, expected, stderr);
    assert.match(stderr, /hid the private key ".*" and 5 more/);
    assert.ok(!existsSync(join(here.home, "ran")));
    assert.match(await here.outside("git -c core.fsmonitor= ls-files"), /id_ed25519/);
    assert.equal(await here.inside(readable), expected);
    assert.equal(here.read("project/id_ed25519"), hidden.id_ed25519);
  },
);
