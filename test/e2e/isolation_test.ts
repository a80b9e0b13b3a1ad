import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { newKey, rootCertificate } from "../../src/ca/x509.ts";
import { socketFolder } from "../../src/db/location.ts";
import { COMMAND, ROOT, run, start, tempFolder, testWith } from "../support/command.ts";
import { listening, startOrigin } from "../support/origin.ts";
import { allowing } from "../support/proxy.ts";

const test = (name, body) => testWith(["bwrap", "curl", "ip", "python3"], name, body);
const SECRET = { secrets: { API_KEY: { hosts: ["api.localhost"] } } };
const API_KEY = "a-real-value-0123456789";

/** A folder with a policy, and the command line that runs a shell script under it. */
function stage(content = {}, { homeName = "home", crabtrap = COMMAND } = {}) {
  const folder = tempFolder();
  const [policy, home] = [folder.write("a/b/bot.yaml", content), join(folder.path, homeName)];
  const line = (script, ...args) =>
    crabtrap.concat("run", "--home", home, "--policy", policy, args, "--", "/bin/sh", "-c", script);
  return { ...folder, policy, home, line };
}

async function freePort() {
  await using free = await listening(createServer());
  return free.port;
}

/** Starts a server of the working folder in the background, and waits for it. */
const ownServer = (port) =>
  `python3 -m http.server ${port} -b 127.0.0.1 -p HTTP/1.1 2>/dev/null >&2 &
  until curl -so /dev/null --noproxy '*' 127.0.0.1:${port}; do sleep 0.05; done`;

test("the command has loopback alone, and not the host's", async () => {
  await using origin = await startOrigin({ secure: false });
  using here = stage();
  const direct = `curl -s --noproxy '*' ${origin.url}; echo " $?"`;

  const { stdout } = await run(here.line(`${direct}; ip -o link | cut -d: -f2; ip route; ip -6 route show default`));

  assert.deepEqual([stdout, origin.sockets.length], [" 7\n lo\n", 0]);
  assert.equal((await run(here.line(direct, "--no-isolate"))).stdout, "hello 0\n");
});

test("the command sees none of crabtrap's files, sockets or process, nor a secret", async () => {
  // A home this long has its sockets elsewhere.
  using here = stage(SECRET, { homeName: "h".repeat(90) });
  const key = newKey();
  const certPath = here.write("ca.pem", rootCertificate(key));
  const keyPath = here.write("ca.key", key.export({ type: "pkcs8", format: "pem" }));
  const sockets = socketFolder(here.home);
  const script = `find ${here.home} ${sockets} /run -mindepth 1 -maxdepth 1 | sort; cat ${keyPath};
    find /proc/self/fd -lname 'socket:*' ! -name '[012]'; echo =; cat /proc/[0-9]*/environ; echo; echo /proc/[0-9]* | wc -w`;
  const env = { API_KEY, COPY: `x${API_KEY}`, JAVA_TOOL_OPTIONS: `-Dk=${API_KEY}`, CRABTRAP_JUDGE_LIMIT: "77" };

  const { stdout, stderr } = await run(here.line(script, "--ca-cert", certPath, "--ca-key", keyPath), { env });
  Deno.removeSync(sockets, { recursive: true });

  assert.match(stdout, /^\/run\/crabtrap\n\/run\/user\n=\n.*API_KEY=.*\n[3-5]\n$/s, stderr);
  assert.ok(!stdout.includes(API_KEY) && !stdout.includes("CRABTRAP_JUDGE_LIMIT"));
});

test("the policy cannot be changed or replaced, while the files beside it can", async () => {
  using here = stage("# mine");
  const attempts = ["echo >a/b/bot.yaml", "rm a/b/bot.yaml", "mv new a/b/bot.yaml", "mv a/b a/c", "mv a c"]
    .concat("ln a/b/bot.yaml link", "umount a/b/bot.yaml", "mv home other");
  const script = `touch new; ${attempts.map((attempt) => `(${attempt}) && echo '${attempt}';`).join(" ")}
    python3 -c 'import os; os.rename("new", "a/b/new")' && cat a/b/bot.yaml`;

  const { stdout } = await run(here.line(script), { cwd: here.path });

  assert.deepEqual([stdout, readFileSync(here.policy, "utf8")], ["# mine", "# mine"]);
});

test("loopback is the command's own, unless the policy lists it", async () => {
  await using listed = await startOrigin({ secure: false });
  await using unlisted = await startOrigin({ secure: false });
  using here = stage({ ...allowing(listed), private: [listed.authority] });
  const port = await freePort();
  const own = `http://localhost:${port}/page`;
  here.write("page", "own");
  // curl sends the first four on one connection.
  const script = `${ownServer(port)}
    curl -s ${listed.url} ${own} ${own} ${listed.url}; curl -sp ${own}; curl -so /dev/null -w '%{http_code}' ${unlisted.url}`;

  const { stdout, stderr } = await run(here.line(script), { cwd: here.path });

  assert.equal(stdout, "helloownownhelloown403", stderr);
  assert.match(stderr, /2 allowed, 1 denied/);
  assert.equal(unlisted.sockets.length, 0);
});

test("--publish lets the host reach the command's servers", async () => {
  using here = stage();
  here.write("page", "own");
  const [port, unused] = [await freePort(), await freePort()];
  const line = here.line(`${ownServer(port)}; echo ready; wait`, "--publish", `${port}`, "--publish", `${unused}`);
  await using child = start(line, { cwd: here.path });
  await child.printed(/ready/, "stdout");
  const get = async (port) => (await run(["curl", "-s", `http://127.0.0.1:${port}/page`])).stdout;

  assert.deepEqual(await Promise.all([port, unused, port].map(get)), ["own", "", "own"]);
  assert.match((await run(line)).stderr, /Cannot publish port \d+: it is in use/);
  child.signal("SIGTERM");
  assert.equal((await child.exited).code, 143);
});

test("what cannot work in a sandbox is refused, with the cause", async () => {
  using here = stage();
  Deno.mkdirSync(here.home);
  const cases = [
    [["--publish", "80:80"], /--publish takes a port/],
    [["--no-proxy", "localhost,.a.test"], /cannot reach \.a\.test directly.*--no-isolate/],
    [[], /cannot start in .* is hidden/, here.home],
  ];
  for (const [args, message, cwd] of cases) {
    const { code, stdout, stderr } = await run(here.line("echo ran", ...args), { cwd });

    assert.deepEqual([code, stdout], [2, ""]);
    assert.match(stderr, message);
  }
});

Deno.test("without bubblewrap run refuses to start, unless it is told not to isolate", async () => {
  using here = stage();
  const env = { PATH: here.path };

  const refused = await run(here.line("echo ran"), { env });
  const chosen = await run(here.line("echo ran", "--no-isolate"), { env });

  assert.deepEqual([refused.stdout, refused.code, chosen.stdout], ["", 2, "ran\n"]);
  assert.match(refused.stderr, /Install the package bubblewrap.*--no-isolate/);
});

const onTerminal = (steps, line) =>
  run(["python3", join(ROOT, "test/sandbox/terminal.py"), JSON.stringify(steps), ...line]);

test("on a terminal the command reads keys, and gets one Ctrl-C with time to clean up", async () => {
  using here = stage();
  const script = `trap 'echo interrupted; stop=1' INT; test -t 1 && echo name?; read name </dev/tty; echo "hi $name"
    until [ "$stop" ]; do sleep 0.05; done; sleep 0.2; echo cleaned; exit 5`;

  const { code, stdout } = await onTerminal([["name?", "you\n"], ["hi you", "\x03"]], here.line(script));

  assert.equal(code, 5, stdout);
  assert.match(stdout, /hi you\s+\^Cinterrupted\s+cleaned\s+crabtrap: 0 allowed/);
  assert.equal((await onTerminal([["ready", "\x03"]], here.line("echo ready; exec sleep 50"))).code, 130);
});

test("an interactive shell controls its jobs", async () => {
  using here = stage();
  const steps = [["go>", "sh -c 'echo $((6*7)); exec sleep 50'\n"], ["42", "\x03"], ["go>", "exit 4\n"]];

  const { code, stdout } = await onTerminal(steps, here.line("PS1='go>' exec bash --norc"));

  assert.equal(code, 4, stdout);
  assert.match(stdout, /0 allowed/);
});

test("the command cannot type into its terminal", async () => {
  using here = stage();
  const program = `import ctypes
libc = ctypes.CDLL(None, use_errno=True)
for request in [0x5412, 0x100005412, 0x541c]:
    print(libc.ioctl(0, ctypes.c_ulong(request), b"x"), ctypes.get_errno())`;

  const { stdout } = await onTerminal([], here.line(`python3 -c '${program}'`));

  assert.match(stdout, /^(-1 1\r\n){3}crabtrap/);
});

test("a bundle isolates too, with no modules cached", async () => {
  using folder = tempFolder();
  await using origin = await startOrigin({ secure: false });
  const bundle = join(folder.path, "crabtrap.js");
  const built = await run([Deno.execPath(), "bundle", "-o", bundle, "main.ts"], { cwd: ROOT });
  assert.equal(built.code, 0, built.stderr);
  using here = stage(allowing(origin), { crabtrap: [Deno.execPath(), "run", "-A", "--cached-only", bundle] });

  const { stdout, stderr } = await run(here.line(`curl -s ${origin.url}; ls /run`), {
    cwd: dirname(bundle),
    env: { DENO_DIR: join(folder.path, "empty") },
  });

  assert.equal(stdout, "hellocrabtrap\nuser\n", stderr);
});
