/** Command-line tools and package managers, through `crabtrap run`. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { startGitOrigin } from "../clients/git_origin.ts";
import { proxied, testWithPython, throughRun } from "../clients/through_run.ts";
import { run, tempFolder, testWith } from "../support/command.ts";
import { noise } from "../support/noise.ts";
import { startOrigin } from "../support/origin.ts";

for (const command of [["curl", "-sSf"], ["wget", "-nv", "-O-"]]) {
  testWith([command[0]], `${command[0]} goes through the proxy, whatever way round it inherits`, async () => {
    await using origin = await startOrigin();
    const env = { no_proxy: "localhost", NO_PROXY: "*", ALL_PROXY: origin.url };

    assert.equal(await proxied(origin, [...command, origin.url], { env }), "hello");
  });
}

testWithPython(["httpx"], "--no-proxy sends its hosts direct, and an IPv6 entry does not crash httpx", async () => {
  await using origin = await startOrigin({ secure: false, host: "127.0.0.1" });
  const script = "import httpx, sys; print(httpx.get(sys.argv[1]).text)";

  const { stdout, allowed, denied } = await throughRun(origin, ["python3", "-c", script, origin.url], {
    args: ["--no-isolate", "--no-proxy", "[::1], 127.0.0.1"],
  });

  assert.deepEqual([stdout, allowed, denied], ["hello\n", 0, 0]);
});

testWith(["git"], "git clones 400 refs and pushes 50 MB", async () => {
  using folder = tempFolder();
  const options = { cwd: folder.path, env: { GIT_CONFIG_GLOBAL: join(folder.path, "config") } };
  folder.write("config", "[user]\nname = a\nemail = a@a.test\n[core]\ncompression = 0\n");
  folder.write("large", noise(50_000_000));
  const commit = (_, n) => `commit refs/heads/b${n}\ncommitter a <a@a.test> ${n} +0000\ndata 0\n\n`;
  await run(["sh", "-c", "git init -q --bare -b b0 served.git && git -C served.git fast-import"], {
    ...options,
    stdin: Array.from({ length: 400 }, commit).join(""),
  });
  await using origin = await startGitOrigin(folder.path);
  const script = `git clone -q ${origin.url}/served.git clone && cd clone && git branch -r --list 'origin/b*' | wc -l &&
    mv ../large . && git add large && git commit -qm large && git push -q && git rev-parse HEAD`;

  const [refs, pushed] = (await proxied(origin, ["sh", "-c", script], options)).trim().split("\n");

  assert.equal(refs, "400");
  assert.equal((await run(["git", "-C", "served.git", "rev-parse", "b0"], options)).stdout.trim(), pushed);
  assert.ok(origin.requests.some(({ headers }) => headers["content-encoding"] === "gzip"));
  assert.ok(origin.requests.at(-1).body.length > 50_000_000);
});

testWith(["npm", "tar"], "npm installs a scoped package", async () => {
  using folder = tempFolder();
  const manifest = { name: "@scope/thing", version: "1.0.0" };
  folder.write("package/package.json", manifest);
  folder.write("package.json", {});
  await run(["tar", "czf", "thing.tgz", "package"], { cwd: folder.path });
  await using origin = await startOrigin({
    respond({ url }, response) {
      if (url === "/thing.tgz") return response.end(readFileSync(join(folder.path, url)));
      const versions = { "1.0.0": { ...manifest, dist: { tarball: `${origin.url}/thing.tgz` } } };
      response.end(JSON.stringify({ name: manifest.name, "dist-tags": { latest: "1.0.0" }, versions }));
    },
  });
  const quiet = ["--no-audit", "--no-fund", "--no-update-notifier", "--fetch-retries=0"];

  await proxied(origin, ["npm", "install", manifest.name, `--registry=${origin.url}`, "--cache=cache", ...quiet], {
    cwd: folder.path,
    env: { npm_config_userconfig: "/dev/null", npm_config_noproxy: "localhost", npm_config_https_proxy: origin.url },
  });

  assert.equal(origin.requests[0].url, "/@scope%2fthing");
  assert.deepEqual(JSON.parse(readFileSync(join(folder.path, "node_modules/@scope/thing/package.json"))), manifest);
});

testWithPython(["pip"], "pip installs a wheel", async () => {
  using folder = tempFolder();
  const wheel = "thing-1.0-py3-none-any.whl";
  folder.write("thing.py", "print('installed')");
  folder.write("thing-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: thing\nVersion: 1.0\n");
  folder.write("thing-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n");
  folder.write("thing-1.0.dist-info/RECORD", "");
  await run(["python3", "-m", "zipfile", "-c", wheel, "thing.py", "thing-1.0.dist-info"], { cwd: folder.path });
  await using origin = await startOrigin({
    respond: ({ url }, response) =>
      url === "/simple/thing/"
        ? response.setHeader("content-type", "text/html").end(`<!DOCTYPE html><a href="/${wheel}">${wheel}</a>`)
        : response.end(readFileSync(join(folder.path, wheel))),
  });
  const script = `python3 -m pip install -q thing --index-url ${origin.url}/simple --target site --retries 0 \
    --no-cache-dir --disable-pip-version-check && python3 site/thing.py`;
  const env = { PIP_CONFIG_FILE: "/dev/null", PIP_EXTRA_INDEX_URL: "", PIP_PROXY: origin.url };

  assert.equal(await proxied(origin, ["sh", "-c", script], { env }), "installed\n");
});
