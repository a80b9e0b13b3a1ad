/** The sandbox's network, processes and terminal. */
import assert from "node:assert/strict";
import { isAbsolute, join } from "node:path";
import { newKey, rootCertificate } from "../../src/ca/x509.ts";
import { socketFolder } from "../../src/db/location.ts";
import { attempting, DENO_DIR, sandboxTest, stage, SYSTEM_PATH, testAsEach, waitFor } from "../sandbox/stage.ts";
import { COMMAND, findProgram, ROOT, run } from "../support/command.ts";
import { startOrigin } from "../support/origin.ts";
import { freePort } from "../support/ports.ts";
import { allowing } from "../support/proxy.ts";

const test = (name, body) => sandboxTest(["curl", "python3"], name, body);
const SECRET = { secrets: { API_KEY: { hosts: ["api.localhost"] } } };
const API_KEY = "a-real-value-0123456789";

/** Starts a server of the working folder in the background, and waits for it. */
const ownServer = (port) =>
  `python3 -m http.server ${port} -b 127.0.0.1 -p HTTP/1.1 2>/dev/null >&2 &
  until curl -so /dev/null --noproxy '*' 127.0.0.1:${port}; do sleep 0.05; done`;

testAsEach(["curl"], "the command has loopback alone, and not the host's", async (stage) => {
  await using origin = await startOrigin({ secure: false });
  using here = stage();
  const direct = `curl -s --noproxy '*' ${origin.url}; echo " $?"`;

  const stdout = await here.inside(
    `${direct}; ip -o link | cut -d: -f2; ip route; ${attempting(["ip link set lo down"])}`,
  );

  assert.deepEqual([stdout, origin.sockets.length], [" 7\n lo\n", 0]);
  assert.equal(await here.inside(direct, { args: ["--no-isolate"] }), "hello 0\n");
});

test("the command sees none of crabtrap's files, sockets or process, nor a secret", async () => {
  const key = newKey();
  using here = stage(SECRET, {
    "project/ca.pem": rootCertificate(key),
    "project/ca.key": key.export({ type: "pkcs8", format: "pem" }),
  });
  // A home this long has its sockets elsewhere.
  const home = join(here.project, "h".repeat(90));
  const sockets = socketFolder(home);
  const script = `find ${home} ${sockets} /run -mindepth 1 -maxdepth 1 | sort; cat ca.key;
    find /proc/self/fd -lname 'socket:*' ! -name '[012]'; echo =; cat /proc/[0-9]*/environ; echo; echo /proc/[0-9]* | wc -w`;
  const env = { API_KEY, COPY: `x${API_KEY}`, JAVA_TOOL_OPTIONS: `-Dk=${API_KEY}`, CRABTRAP_JUDGE_LIMIT: "77" };

  const { stdout, stderr } = await here.run(script, {
    args: ["--home", home, "--ca-cert", "ca.pem", "--ca-key", "ca.key"],
    env,
  });
  Deno.removeSync(sockets, { recursive: true });

  assert.match(stdout, /^\/run\/crabtrap\n\/run\/user\n=\n.*API_KEY=.*\n[3-5]\n$/s, stderr);
  assert.ok(!stdout.includes(API_KEY) && !stdout.includes("CRABTRAP_JUDGE_LIMIT"));
});

test("the command cannot kill crabtrap, which must check what it left behind", async () => {
  using here = stage();

  const { code, stderr } = await run([
    "setsid",
    "-w",
    ...here.line("echo x >.envrc; kill -KILL 0; kill -USR1 0; kill -HUP 0"),
  ], {
    cwd: here.project,
  });

  assert.equal(code, 129, stderr);
  assert.match(stderr, /\.envrc\.untrusted/);
});

test("a malformed plain request is refused and recorded, with its cause", async () => {
  await using origin = await startOrigin({ secure: false });
  using here = stage(allowing(origin), {
    "project/send.py": `if True:
      import os, socket
      get = "GET ${origin.url}/ HTTP/1.1\\r\\nHost: ${new URL(origin.url).host}\\r\\n"
      for text in ["no name", "Content-Length: 1\\r\\nContent-Length: 2", "Long: " + "x" * 70000, "\\r\\nlater"]:
        client = socket.create_connection(("127.0.0.1", int(os.environ["http_proxy"].split(":")[-1])))
        client.sendall(f"{get}{text}\\r\\n\\r\\n".encode())
        print(b"400 Bad Request" in client.makefile("rb").read())`,
  });

  assert.equal(await here.inside("python3 send.py"), "True\n".repeat(4));

  const reasons = (await here.records()).filter(({ code }) => code === "malformed").map(({ reason }) => reason).sort();
  assert.equal(reasons.length, 4, reasons.join());
  for (const cause of [/header token/, /Content-Length/, /larger than/]) assert.match(reasons.join(), cause);
  assert.ok(origin.requests.length <= 1);
});

test("loopback is the command's own, unless the policy lists it", async () => {
  await using listed = await startOrigin({ secure: false });
  await using unlisted = await startOrigin({ secure: false });
  using here = stage(allowing(listed), { "project/page": "own" });
  const port = freePort();
  const own = `http://localhost:${port}/page`;
  // curl sends the first four on one connection.
  const script = `${ownServer(port)}
    curl -s ${listed.url} ${own} ${own} ${listed.url}; curl -sp ${own}; curl -so /dev/null -w '%{http_code}' ${unlisted.url}`;

  const { stdout, stderr } = await here.run(script);

  assert.equal(stdout, "helloownownhelloown403", stderr);
  assert.match(stderr, /2 allowed, 1 denied/);
  assert.equal(unlisted.sockets.length, 0);
});

test("a reload from outside opens new ports and covers new files, and the command can neither reload nor allow", async () => {
  await using origin = await startOrigin({ secure: false });
  const sandbox = { read: [ROOT, DENO_DIR, ...COMMAND.filter(isAbsolute)] };
  using here = stage({ sandbox }, { "project/org.yaml": allowing(origin) });
  const crabtrap = `env -u CRABTRAP_UNDER_RUN DENO_DIR=${DENO_DIR} ${COMMAND.join(" ")}`;
  const direct = `curl -s --noproxy '*' ${origin.url}`;
  await using child = here.start(`curl -so /dev/null ${origin.url}; echo ready; ${waitFor("changed")}
    ${crabtrap} --version >/dev/null && { ${crabtrap} allow --last; ${crabtrap} reload; } >/dev/null 2>&1
    ${direct}; echo "tried $?"
    while test -w org.yaml; do sleep 0.05; done; until ${direct}; do sleep 0.05; done`);
  await child.printed(/ready/, "stdout");

  here.write("../bot.yaml", { sandbox, use: [join(here.project, "org.yaml")] });
  here.write("project/changed", "");
  await child.printed(/tried/, "stdout");
  await here.crabtrap("reload");

  assert.equal((await child.exited).stdout, "ready\ntried 7\nhello");
});

test("--publish lets the host reach the command's servers", async () => {
  using here = stage({}, { "project/page": "own" });
  const [port, unused] = [freePort(), freePort()];
  const args = ["--publish", `${port}`, "--publish", `${unused}`];
  await using child = here.start(`${ownServer(port)}; echo ready; wait`, { args });
  await child.printed(/ready/, "stdout");
  const get = async (port) => (await run(["curl", "-s", `http://127.0.0.1:${port}/page`])).stdout;

  assert.deepEqual(await Promise.all([port, unused, port].map(get)), ["own", "", "own"]);
  assert.match((await here.run("true", { args })).stderr, /Cannot publish port \d+: it is in use/);
  child.signal("SIGTERM");
  assert.equal((await child.exited).code, 143);
});

test("what cannot work in a sandbox is refused, with the cause", async () => {
  using here = stage();
  const cases = [
    [["--publish", "80:80"], /--publish takes a port/],
    [["--no-proxy", "localhost,.a.test"], /cannot reach \.a\.test directly.*--no-isolate/],
    [["--home", here.project], /cannot start in .* is hidden/],
  ];
  for (const [args, message] of cases) {
    const { code, stdout, stderr } = await here.run("echo ran", { args });

    assert.deepEqual([code, stdout], [2, ""]);
    assert.match(stderr, message);
  }
});

test("where there is no sandbox, or one that does not hold, the command never starts", async () => {
  using here = stage({}, { "project/.envrc": "" });
  const bin = join(here.home, "bin");
  /** A bubblewrap that changes its arguments as a bash pattern says. */
  const altering = (change) => `#!/bin/bash\nexec ${findProgram("bwrap")} "\${@/${change}}"`;
  const cases = [
    ["#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1", /Let it make user namespaces/],
    [altering("#--unshare-net/--unshare-uts"), /the network is the host's/],
    [altering("#--ro-bind/--bind"), /can be changed/],
    [altering("#--cap-drop/--cap-add"), /privileges/],
  ];
  for (const [bwrap, message] of cases) {
    here.write("bin/bwrap", bwrap);

    const { code, stdout, stderr } = await here.run("echo ran", { env: { PATH: `${bin}:${SYSTEM_PATH}` } });

    assert.deepEqual([code, stdout], [2, ""], stderr);
    assert.match(stderr, message);
  }
  Deno.removeSync(join(bin, "bwrap"));
  assert.match((await here.run("echo ran", { env: { PATH: bin } })).stderr, /package bubblewrap.*--no-isolate/);
  assert.equal(await here.inside("echo ran", { env: { PATH: bin }, args: ["--no-isolate"] }), "ran\n");
});

const onTerminal = (here, steps, script) =>
  run(["python3", join(ROOT, "test/sandbox/terminal.py"), JSON.stringify(steps), ...here.line(script)], {
    cwd: here.project,
  });

test("on a terminal the command reads keys, and gets one Ctrl-C with time to clean up", async () => {
  using here = stage();
  const script = `trap 'echo interrupted; stop=1' INT; test -t 1 && echo name?; read name </dev/tty; echo "hi $name"
    until [ "$stop" ]; do sleep 0.05; done; sleep 0.2; echo cleaned; exit 5`;

  const { code, stdout } = await onTerminal(here, [["name?", "you\n"], ["hi you", "\x03"]], script);

  assert.equal(code, 5, stdout);
  assert.match(stdout, /hi you\s+\^Cinterrupted\s+cleaned\s+crabtrap: 0 allowed/);
  assert.equal((await onTerminal(here, [["ready", "\x03"]], "echo ready; exec sleep 50")).code, 130);
});

test("an interactive shell controls its jobs", async () => {
  using here = stage();
  const steps = [["go>", "sh -c 'echo $((6*7)); exec sleep 50'\n"], ["42", "\x03"], ["go>", "exit 4\n"]];

  const { code, stdout } = await onTerminal(here, steps, "PS1='go>' exec bash --norc");

  assert.equal(code, 4, stdout);
  assert.match(stdout, /0 allowed/);
});

test("the command cannot type into its terminal", async () => {
  using here = stage();
  const program = `import ctypes
libc = ctypes.CDLL(None, use_errno=True)
for request in [0x5412, 0x100005412, 0x541c]:
    print(libc.ioctl(0, ctypes.c_ulong(request), b"x"), ctypes.get_errno())`;

  const { stdout } = await onTerminal(here, [], `python3 -c '${program}'`);

  assert.match(stdout, /^(-1 1\r\n){3}crabtrap/);
});

test("an HTTP/1.0 client can tell a break from the end, with the proxy variables or without", async () => {
  await using origin = await startOrigin({
    secure: false,
    host: "old.localhost",
    respond: ({ url }, response) =>
      response.write("half", () => url === "/whole" ? response.end() : response.socket.end()),
  });
  using here = stage(allowing(origin));
  const script = ["", "--noproxy '*'"].map((route) =>
    `curl -s0 ${route} ${origin.url}/whole; echo " $?"; curl -s0o /dev/null ${route} ${origin.url}/broken; echo $?`
  );

  assert.equal(await here.inside(script.join("\n")), "half 0\n56\n".repeat(2));
});
