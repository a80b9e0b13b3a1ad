/** Each language's HTTP libraries, and SDKs, through `crabtrap run`. */
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { contentOf, isSigned } from "../clients/sigv4.ts";
import { client, proxied, testWithPython, throughRun } from "../clients/through_run.ts";
import { findProgram, ROOT, run, tempFolder, testUnless, testWith } from "../support/command.ts";
import { startOrigin } from "../support/origin.ts";
import { allowing, startProxy } from "../support/proxy.ts";

const DENO = [Deno.execPath(), "run", "-A", "--config", join(ROOT, "deno.json")];

const PYTHON = {
  urllib: "urllib.request.urlopen(url).read().decode()",
  requests: "requests.get(url).text",
  httpx: "httpx.get(url).text",
};
for (const [module, get] of Object.entries(PYTHON)) {
  testWithPython([module], `Python's ${module} goes through the proxy`, async () => {
    await using origin = await startOrigin();
    const script = `import urllib.request, ${module}; url = "${origin.url}"; print(${get})`;

    assert.equal(await proxied(origin, ["python3", "-c", script]), "hello\n");
  });
}

const hasEnvProxy = spawnSync("node", ["--use-env-proxy", "-e", ""]).status === 0;
testUnless(hasEnvProxy ? undefined : "Node 22.21 or 24.5", "Node's fetch goes through the proxy", async () => {
  await using origin = await startOrigin();
  const script = `fetch("${origin.url}").then((response) => response.text()).then(console.log)`;

  assert.equal(await proxied(origin, ["node", "-e", script]), "hello\n");
});

// These clients need our modules, whatever cache and home crabtrap itself was given.
const { denoDir } = JSON.parse((await run([Deno.execPath(), "info", "--json"])).stdout);
const CACHED_DENO = ["env", `DENO_DIR=${denoDir}`, ...DENO];

testWith(["go"], "Go goes through the proxy", async () => {
  // Go never sends "localhost" itself to a proxy.
  await using origin = await startOrigin({ host: "go.localhost" });
  const env = { GOTOOLCHAIN: "local", GOPROXY: "off", CGO_ENABLED: "0" };
  // Outside the sandbox, where Go's cache spares it compiling its standard library.
  using folder = tempFolder();
  const built = await run(["go", "build", "-o", "get", client("get.go")], { cwd: folder.path, env });
  assert.equal(built.code, 0, built.stderr);

  assert.equal(await proxied(origin, ["./get", origin.url], { cwd: folder.path }), "hello");
});

testWith(
  ["java", "javac", "bwrap"],
  "Java goes through run unchanged, and without the sandbox given an Authenticator",
  async () => {
    await using origin = await startOrigin();
    const java = ["java", client("Get.java"), origin.url];

    assert.equal(await proxied(origin, java), "hello\nhello\n");
    assert.equal(await proxied(origin, [...java, "login"], { args: ["--no-isolate"] }), "hello\nhello\n");
  },
);

testWith(["java", "javac"], "Java goes unchanged through a proxy that needs no login", async () => {
  using folder = tempFolder();
  await using origin = await startOrigin();
  await using proxy = await startProxy(allowing(origin), { home: join(folder.path, `it's a "home"`) });
  const exports = await proxy.command(["env", "--proxy", proxy.url]);

  const { stdout, stderr } = await run([
    "sh",
    "-c",
    `${exports.stdout}\njava "$@"`,
    "sh",
    client("Get.java"),
    origin.url,
  ]);

  assert.equal(stdout, "hello\nhello\n", stderr);
  assert.equal((await proxy.decisions(2)).length, 2);
});

Deno.test("the openai SDK gets each event of a stream as it is sent", async () => {
  const words = ["one", "two", "three"];
  let stream;
  await using origin = await startOrigin({
    respond({ url }, response) {
      if (url === "/next") response.end();
      else stream = response.setHeader("content-type", "text/event-stream");
      const content = words.shift();
      if (content) stream.write(`data: ${JSON.stringify({ choices: [{ delta: { content } }] })}\n\n`);
      else stream.end("data: [DONE]\n\n");
    },
  });

  assert.equal(
    await proxied(origin, [...CACHED_DENO, client("openai_stream.ts"), origin.url], { read: [denoDir] }),
    "one\ntwo\nthree\n",
  );
  assert.equal(origin.requests[0].headers.authorization, "Bearer test-key");
});

testWithPython(["boto3"], "an AWS signature still holds at the origin", async () => {
  const secret = "test-secret";
  const objects = new Map();
  await using origin = await startOrigin({
    respond(request, response, body) {
      if (!isSigned(request, body, secret)) return response.writeHead(403).end();
      const [key] = request.url.split("?");
      if (request.method === "PUT") objects.set(key, contentOf(request, body));
      response.end(request.method === "GET" ? objects.get(key) : "");
    },
  });
  const env = { AWS_EC2_METADATA_DISABLED: "true" };

  assert.equal(await proxied(origin, ["python3", client("s3.py"), origin.url, secret], { env }), "stored\n");
  assert.equal(isSigned(origin.requests[0], "altered", secret), false);
});

testWith(["chromium", "certutil"], "Chromium loads a page and runs its fetch", async () => {
  const page = `<link rel="icon" href="data:,"><body><script>
    fetch("/echo", { method: "POST", body: "posted" }).then((response) => response.text())
      .then((text) => document.body.innerHTML = "<output>" + text + "</output>")</script>`;
  await using origin = await startOrigin({
    respond: ({ url }, response, body) =>
      response.setHeader("content-type", "text/html").end(url === "/" ? page : body),
  });
  const browse = [...CACHED_DENO, client("browse.ts"), findProgram("chromium"), origin.url];

  // Whatever Chromium asks of its makers in the background is denied, so denials are not counted.
  const { stdout, allowed } = await throughRun(origin, browse, { read: [denoDir] });

  assert.deepEqual([stdout, allowed, origin.requests.length], ["posted\n", 2, 2]);
});
