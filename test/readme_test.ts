import assert from "node:assert/strict";
import { cpSync, existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { ROOT, run, tempFolder, testWith } from "./support/command.ts";
import { policyOf } from "./support/policy.ts";

const README = Deno.readTextFileSync(join(ROOT, "README.md"));
const blocks = (language) =>
  [...README.matchAll(new RegExp(`\`\`\`${language}\n([^\`]*)\`\`\``, "g"))].map(([, text]) => text);

// The namespaces have no network, so the README's hosts stay out of reach, and its ports are free.
testWith(["unshare", "ip", "curl", "bwrap"], "the README's commands work as they are written", async () => {
  using folder = tempFolder();
  const clone = join(folder.path, "clone");
  for (const name of ["deno.json", "deno.lock", "main.ts", "src", "scripts", "policies"]) {
    cpSync(join(ROOT, name), join(clone, name), { recursive: true });
  }
  Deno.chmodSync(
    folder.write("clone/my-agent", "#!/bin/sh\nfor n in 1 2 3; do curl -s https://api.test/items/$n; done\n"),
    0o755,
  );
  // The first block needs a real agent, so e2e/agents_test.ts runs it.
  const [, starting, ...rest] = blocks("sh");
  const script = [
    "set -e; ip link set lo up",
    `${
      starting.match(/deno task start/)[0]
    } & until curl -so /dev/null http://127.0.0.1:8081/healthz; do kill -0 $!; sleep 0.1; done`,
    ...rest,
  ].join("\n");
  const env = {
    CRABTRAP_HOME: "",
    XDG_DATA_HOME: join(folder.path, "data"),
    DENO_INSTALL_ROOT: join(folder.path, "installed"),
    PATH: [join(folder.path, "installed", "bin"), dirname(Deno.execPath()), Deno.env.get("PATH")].join(":"),
  };
  // Installing may fetch the bundler, so that is done once where there is a network.
  assert.equal((await run([Deno.execPath(), "task", "install"], { cwd: clone, env })).code, 0);

  const { code, stdout, stderr } = await run(
    ["unshare", "-rnpf", "--mount-proc", "--kill-child", "bash", "-c", script],
    { cwd: clone, env },
  );

  assert.equal(code, 0, stderr);
  assert.match(
    stdout,
    /allow rule .* GET https:\/\/example\.com\/[^]*deny +rule +403 .* DELETE https:\/\/api\.github\.com/,
  );
  assert.match(Deno.readTextFileSync(join(clone, "new.yaml")), /glob: https:\/\/api\.test\/items\/\{id\}/);
  assert.equal(stderr.match(/crabtrap: 3 allowed, 0 denied/g).length, 2);
});

Deno.test("the README's policy is valid", () => {
  assert.equal(policyOf(blocks("yaml")[0]).rules.all.length, 3);
});

const anchorsOf = (text) =>
  [...text.matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading.toLowerCase().replace(/[^\w -]/g, "").replaceAll(" ", "-")
  );

Deno.test("every link in the manual leads to a file, and to its heading", () => {
  const pages = [
    "README.md",
    ...readdirSync(join(ROOT, "docs")).filter((name) => name.endsWith(".md")).map((name) => `docs/${name}`),
  ];
  const broken = pages.flatMap((page) =>
    [...Deno.readTextFileSync(join(ROOT, page)).matchAll(/\]\((?!https?:)([^)]+)/g)].filter(([, link]) => {
      const [target, anchor] = link.split("#");
      const file = join(ROOT, target ? join(dirname(page), target) : page);
      return !existsSync(file) || (anchor && !anchorsOf(Deno.readTextFileSync(file)).includes(anchor));
    }).map(([, link]) => `${page}: ${link}`)
  );
  assert.deepEqual(broken, []);
});
