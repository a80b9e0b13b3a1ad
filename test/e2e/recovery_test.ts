import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import net from "node:net";
import { join } from "node:path";
import { tokenHash } from "../../src/policy/tokens.ts";
import { logged, opening } from "../audit/records.ts";
import { testAuthority } from "../support/certificates.ts";
import { basic, head, RawClient } from "../support/client.ts";
import {
  COMMAND,
  crabtrap,
  eventually,
  ROOT,
  run,
  start,
  tempFolder,
  testUnless,
  testWith,
} from "../support/command.ts";
import { FRAMINGS } from "../support/framings.ts";
import { startOrigin, startPlainOrigin } from "../support/origin.ts";
import { freePort } from "../support/ports.ts";
import { allowing, startProxy } from "../support/proxy.ts";

const MISSING_NAMESPACE = spawnSync("unshare", ["-rn", "ip", "link"]).status === 0 ? undefined : "unshare and ip";

const limitDescriptors = (pid, count) => run(["prlimit", `--pid=${pid}`, `--nofile=${count}:`]);

function flood(port, count, text = "") {
  const sockets = Array.from({ length: count }, () => net.connect(port, "127.0.0.1").on("error", () => {}));
  const heard = sockets.map((socket) =>
    new Promise((resolve) => socket.once("data", (data) => resolve(String(data))).once("close", () => resolve("")))
  );
  if (text) sockets.forEach((socket) => socket.write(text));
  return { heard, [Symbol.dispose]: () => sockets.forEach((socket) => socket.destroy()) };
}

testWith(["prlimit"], "both ports accept again after the descriptors have run out", async () => {
  await using origin = await startOrigin();
  await using proxy = await startProxy(allowing(origin), { admin: true });
  const adminPort = Number(new URL(proxy.admin.url).port);
  using watcher = await RawClient.connect(adminPort);
  const readiness = async () => (await watcher.ask(head("GET /readyz", `Host: 127.0.0.1:${adminPort}`))).status;
  assert.equal(await readiness(), 200);

  await limitDescriptors(proxy.process.pid, 3);
  using _ = flood(proxy.port, 3);
  using __ = flood(adminPort, 3);
  assert.equal(await readiness(), 503);
  await limitDescriptors(proxy.process.pid, 1000);

  assert.equal((await proxy.fetch(origin.url)).status, 200);
  assert.equal((await proxy.admin.call("/readyz")).status, 200);
});

testWith(["prlimit"], "a want of descriptors is named in a warning, and to the first caller of /readyz", async () => {
  await using proxy = await startProxy({}, { admin: true });
  const { pid } = proxy.process;
  using watcher = await RawClient.connect(Number(new URL(proxy.admin.url).port));
  // Node answers this by itself, so the connection is accepted and the API is still not loaded.
  assert.equal((await watcher.ask(head("GET /", "Host: a", "Expect: nothing"))).status, 417);

  await limitDescriptors(pid, 3);
  const { status, body } = await watcher.ask(head("GET /readyz", "Host: a"));
  assert.deepEqual([status, body], [503, '{"status":"the process is out of file descriptors"}']);
  const unaccepted = proxy.admin.call("/readyz");
  await proxy.process.printed(/out of file descriptors.*ulimit -n/);
  await limitDescriptors(pid, 1000);

  assert.equal((await unaccepted).status, 200);
});

testWith(["prlimit"], "HTTP/2 works after its first client came while the descriptors had run out", async () => {
  await using origin = await startPlainOrigin();
  await using proxy = await startProxy(allowing(origin));
  using first = await RawClient.connect(proxy.port);
  await first.send(head(`CONNECT ${new URL(origin.url).host}`, "Host: a"));
  await first.head();

  await limitDescriptors(proxy.process.pid, 3);
  await first.send("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n");
  await first.take(1).catch(() => {});
  await limitDescriptors(proxy.process.pid, 1000);

  const { status } = await FRAMINGS["over HTTP/2"](proxy.port, { method: "GET", url: origin.url });
  assert.equal(status, 200);
});

testWith(["prlimit"], "origins are trusted after the first handshake took the last descriptor", async () => {
  await using origin = await startOrigin();
  await using proxy = await startProxy(allowing(origin));
  const { pid } = proxy.process;
  using client = await proxy.tunnel(origin);
  // The journal opens its file at the first record.
  await proxy.fetch("http://denied.example/");

  const open = new Set(readdirSync(`/proc/${pid}/fd`).map(Number));
  let lowestFree = 0;
  while (open.has(lowestFree)) lowestFree++;
  await limitDescriptors(pid, lowestFree + 1);
  await client.ask(head("GET /", `Host: ${origin.authority}`));
  await limitDescriptors(pid, 1000);

  assert.equal((await proxy.fetch(origin.url)).status, 200);
});

testWith(["prlimit"], "a reload that lacks descriptors says so, and that the earlier policies stay", async () => {
  await using proxy = await startProxy({});
  const { pid } = proxy.process;
  await limitDescriptors(pid, readdirSync(`/proc/${pid}/fd`).length + 10);

  proxy.process.signal("SIGHUP");
  await proxy.process.printed(/no file descriptors.*\nNothing was reloaded/);
  const { code, stderr } = await proxy.command(["reload"]);
  await limitDescriptors(pid, 1000);

  assert.notEqual(code, 0);
  assert.match(stderr, /no file descriptors/);
});

testWith(["prlimit"], "the database is not blamed for a want of descriptors", async () => {
  await using proxy = await startProxy({}, { admin: true, args: ["--retain", "30d"] });

  await limitDescriptors(proxy.process.pid, 3);

  const [, why] = await proxy.process.printed(/Records wait in the journal, since (.*)\.\n/);
  await limitDescriptors(proxy.process.pid, 1000);
  assert.equal(why, "the process is out of file descriptors");
});

testWith(["prlimit"], "a thread that is due while the descriptors have run out starts afterwards", async () => {
  await using proxy = await startProxy({});
  const { pid } = proxy.process;
  // Written from here, this backlog is large enough to start the embedded database's loader.
  await limitDescriptors(pid, readdirSync(`/proc/${pid}/fd`).length + 2);
  await logged({ home: proxy.home }, Array.from({ length: 9 }, () => opening({ body: "x".repeat(1 << 20) })));
  await proxy.process.printed(/no file descriptors/);

  await limitDescriptors(pid, 1000);

  await eventually(() => readdirSync(join(proxy.home, "journal", "embedded")).length === 0);
});

testWith(["prlimit"], "a Unix socket accepts again after the descriptors have run out", async () => {
  using folder = tempFolder();
  const path = join(folder.path, "socket");
  const script = `import { createServer } from "node:net";
    const { keepListening } = await import("${import.meta.resolve("../../src/accepting.ts")}");
    Deno.addSignalListener("SIGHUP", () => {}); // Deno sets signals up late, and panics if it then has no descriptor.
    await keepListening(createServer((socket) => socket.on("error", () => {}).end("a")), { path: "${path}" });
    console.error("ready");`;
  await using server = start([Deno.execPath(), "eval", script]);
  await server.printed(/ready/);
  const ask = () =>
    new Promise((resolve) => net.connect(path).on("error", () => {}).on("data", resolve).on("close", () => resolve()));

  await limitDescriptors(server.pid, 3);
  assert.equal(await ask(), undefined);
  await limitDescriptors(server.pid, 1000);

  await eventually(ask);
});

testWith(["prlimit"], "no flood of one agent, of strangers or of the admin port keeps another agent out", async () => {
  await using origin = await startOrigin();
  const policy = (token) => ({ ...allowing(origin), tokens: [tokenHash(token)] });
  await using proxy = await startProxy(policy("a"), {
    others: { other: policy("b") },
    prefix: ["prlimit", "--nofile=256"],
    admin: true,
  });
  const connect = head(`CONNECT ${origin.authority}`, `Proxy-Authorization: ${basic("agent:a")}`);
  using floods = new DisposableStack();
  const statuses = [];
  for (let round = 0; round < 30; round++) {
    statuses.push(
      ...(await Promise.all(floods.use(flood(proxy.port, 10, connect)).heard)).map((text) => text.split(" ")[1]),
    );
  }
  assert.deepEqual(Object.keys(Object.groupBy(statuses, String)), ["200", "503"]);
  for (const port of [proxy.port, Number(new URL(proxy.admin.url).port)]) {
    await Promise.all(floods.use(flood(port, 300)).heard.slice(0, 200));
  }

  assert.equal((await proxy.fetch(origin.url, { login: "other:b" })).status, 200);
  assert.equal((await proxy.admin.call("/readyz")).status, 200);
  assert(readdirSync(`/proc/${proxy.process.pid}/fd`).length < 200);
});

for (const [fault, reader] of [["leaves", "true"], ["stalls", "tail --pid=$$ -f /dev/null"]]) {
  Deno.test(`traffic flows and serve stops, when the reader of its output ${fault}`, async () => {
    await using origin = await startOrigin({ secure: false });
    const prefix = ["bash", "-c", `exec "$@" > >(exec ${reader} &>/dev/null)`, "-"];
    await using proxy = await startProxy(allowing(origin), { prefix, admin: true });

    for (let count = 0; !proxy.process.output.stderr.includes("are dropped"); count++) {
      assert(count < 1000);
      assert.equal((await proxy.fetch(`${origin.url}/?q=${"word+".repeat(1500)}`)).status, 200);
    }

    assert.match((await proxy.admin.call("/metrics")).text, /^crabtrap_lines_dropped_total{stream="stdout"} [1-9]/m);
    const { code, stderr } = await proxy.stop();
    assert.equal(code, 0);
    assert.match(stderr, /Dropped \d+ lines? that the reader of stdout/);
  });
}

Deno.test("the embedded database serves others while its holder's reader stalls, or is suspended", async () => {
  using home = tempFolder();
  await logged({ home: home.path }, Array.from({ length: 3000 }, () => opening()));
  const [program, ...args] = [...COMMAND, "audit", "--format", "json", "--home", home.path];
  using paged = new DisposableStack();
  const holder = paged.adopt(spawn(program, args), ({ pid }) => Deno.kill(pid, "SIGKILL"));
  await once(holder.stdout, "readable");
  const lastRecord = async () => (await crabtrap(["audit", "--limit", "1"], { home: home.path })).stdout;

  assert.match(await lastRecord(), /allow/);
  Deno.kill(holder.pid, "SIGTSTP");
  await eventually(() => /\) T /.test(Deno.readTextFileSync(`/proc/${holder.pid}/stat`)));
  assert.match(await lastRecord(), /allow/);

  Deno.kill(holder.pid, "SIGCONT");
  assert.equal((await Array.fromAsync(holder.stdout)).join("").match(/\n/g).length, 3000);
  paged.move();
});

Deno.test("SIGHUP as soon as the port is open reloads", async () => {
  using folder = tempFolder();
  const port = freePort();
  const serve = ["serve", "--policy", folder.write("agent.yaml", {}), "--listen", `${port}`, "--admin", "127.0.0.1:0"];
  await using proxy = start([...COMMAND, ...serve], { env: { CRABTRAP_HOME: join(folder.path, "home") } });
  await eventually(() => RawClient.connect(port).then((client) => (client[Symbol.dispose](), true), () => false));

  proxy.signal("SIGHUP");

  await proxy.printed(/Reloaded agent/);
});

Deno.test("an error that nothing catches does not end serve", async () => {
  await using origin = await startOrigin();
  using folder = tempFolder();
  const faulty = folder.write(
    "faulty.js",
    `if (!("postMessage" in self)) Deno.addSignalListener("SIGUSR2", () => {
      Promise.reject(new Error("rejected"));
      setTimeout(() => { throw new Error("thrown"); });
    });`,
  );
  const command = [
    Deno.execPath(),
    "run",
    "-A",
    "--preload",
    faulty,
    "--config",
    join(ROOT, "deno.json"),
    join(ROOT, "main.ts"),
  ];
  await using proxy = await startProxy(allowing(origin), { command });

  proxy.process.signal("SIGUSR2");
  await proxy.process.printed(/rejected[^]*thrown/);

  assert.equal((await proxy.fetch(origin.url)).status, 200);
});

testUnless(
  MISSING_NAMESPACE,
  "--upstream-ca holds on a slow start, in which Deno's update check comes first",
  async () => {
    using folder = tempFolder();
    const script = folder.write(
      "slow.js",
      `import { once } from "node:events";
    import tls from "node:tls";
    import { trustRoots } from "${import.meta.resolve("../../src/upstream/trust.ts")}";
    await new Promise((resolve) => setTimeout(resolve, 1000));
    trustRoots(Deno.args[0]);
    const server = tls.createServer(JSON.parse(Deno.args[2])).listen(0, "127.0.0.1");
    await once(server, "listening");
    await once(tls.connect({ host: "127.0.0.1", servername: "localhost", port: server.address().port }), "secureConnect");
    Deno.exit(0);`,
    );
    const { certPath, mint } = testAuthority();
    // With only loopback, so that the check reaches nobody.
    const alone = [
      "unshare",
      "-rn",
      "sh",
      "-c",
      'ip link set lo up && exec env -i "$@"',
      "-",
      `DENO_DIR=${folder.path}`,
    ];
    const deno = [Deno.execPath(), "run", "-A", "--no-config", script, certPath, "", JSON.stringify(mint("localhost"))];

    const { code, stderr } = await run([...alone, ...deno]);

    assert.equal(code, 0, stderr);
  },
);
