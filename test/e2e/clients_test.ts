import assert from "node:assert/strict";
import { testAuthority } from "../support/certificates.ts";
import { crabtrap, run, tempFolder, testWith } from "../support/command.ts";
import { startOrigin } from "../support/origin.ts";
import { allowing } from "../support/proxy.ts";

testWith(["curl", "git", "python3"], "curl, git and Python go through the proxy over HTTPS", async () => {
  using folder = tempFolder();
  await run([
    "sh",
    "-c",
    "git init -q . && git -c user.name=a -c user.email=a@a.test commit -q --allow-empty -m first && git update-server-info",
  ], { cwd: folder.path });
  await using origin = await startOrigin({
    respond: ({ url }, response) =>
      Deno.readFile(folder.path + url.split("?")[0]).then(
        (file) => response.end(file),
        () => response.writeHead(404).end(),
      ),
  });
  const script =
    `curl -sf ${origin.url}/.git/HEAD && git clone -q ${origin.url}/.git clone && git -C clone log --format=%s &&
    python3 -c 'import urllib.request as r; print(r.urlopen("${origin.url}/.git/HEAD").status)'`;

  const { stdout, stderr } = await crabtrap([
    "run",
    "--policy",
    folder.write("bot.yaml", allowing(origin)),
    "--",
    "sh",
    "-c",
    script,
  ], {
    cwd: folder.path,
    env: { CRABTRAP_UPSTREAM_CA: testAuthority().certPath },
  });

  assert.match(stdout, /^ref: .*\nfirst\n200\n$/, stderr);
  assert.match(stderr, new RegExp(`${origin.requests.length} allowed, 0 denied`));
});
