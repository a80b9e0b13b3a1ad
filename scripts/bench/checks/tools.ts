/** The real npm and git, against servers of our own. */
import { hash, randomBytes } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { sourceFiles } from "../conversations.ts";
import { findProgram, outputOf } from "../processes.ts";
import { besideRun } from "./beside_run.ts";
import type { Check } from "./check.ts";
import { commit, serveGit } from "./git_origin.ts";
import { PORT, serveOwn } from "./own_origin.ts";

const SERVER = `https://localhost:${PORT}`;
const PACKAGES = 300;
const VERSIONS = 40;
const FILES_EACH = 10;

const sourceFile = (number: number): string => sourceFiles()[number % sourceFiles().length];

export const install: Check = async function* (crabtrap) {
  const npm = findProgram("npm");
  const registry = new Map<string, Uint8Array<ArrayBuffer>>();

  async function publish(name: string, files: (Uint8Array | string)[], needs: string[] = []): Promise<void> {
    const folder = join(crabtrap.home, "..", "packages", name);
    const manifest = { name, version: `${VERSIONS}.0.0`, dependencies: Object.fromEntries(needs.map((n) => [n, "*"])) };
    await mkdir(join(folder, "package"), { recursive: true });
    await writeFile(join(folder, "package", "package.json"), JSON.stringify(manifest));
    for (const [index, file] of files.entries()) await writeFile(join(folder, "package", `${index}.js`), file);
    await outputOf(["tar", "-czf", "all.tgz", "package"], { cwd: folder });
    const [path, tarball] = [`/${name}/-/${name}.tgz`, Deno.readFileSync(join(folder, "all.tgz"))];
    const dist = { tarball: SERVER + path, integrity: `sha512-${hash("sha512", tarball, "base64")}` };
    const versions = Array.from({ length: VERSIONS }, (_, index) => `${index + 1}.0.0`)
      .map((version) => [version, { ...manifest, version, dist }]);
    registry.set(path, tarball);
    registry.set(`/${name}`, gzipSync(JSON.stringify({ name, versions: Object.fromEntries(versions) })));
  }

  const names = Array.from({ length: PACKAGES }, (_, number) => `library-${number}`);
  for (const [number, name] of names.entries()) {
    await publish(name, Array.from({ length: FILES_EACH }, (_, file) => sourceFile(number * FILES_EACH + file)));
  }
  await publish("binary", [randomBytes(30e6)]);
  await publish("small", [], names.slice(0, 5));
  await publish("large", [], [...names, "binary"]);
  await using _origin = serveOwn(crabtrap.route, "localhost", ({ url }) => {
    const headers = url.endsWith(".tgz") ? {} : { "content-type": "application/json", "content-encoding": "gzip" };
    return new Response(registry.get(new URL(url).pathname), { headers: headers as HeadersInit });
  });
  const flags = `--registry ${SERVER} --prefix . --cache cache --no-audit --no-update-notifier`;
  for (const [figure, name] of [["5 packages", "small"], [`${PACKAGES} and one of 30 MB`, "large"]]) {
    yield* besideRun(crabtrap, { use: [{ npm: { hosts: [SERVER] } }] }, figure, `'${npm}' install ${flags} ${name}`);
  }
};

export const clone: Check = async function* (crabtrap) {
  const repository = (name: string): string => join(crabtrap.home, "..", `${name}.git`);
  const texts = (count: number): string[] => Array.from({ length: count }, (_, at) => `// ${at}\n${sourceFile(at)}`);
  const large = [...texts(5000), ...Array.from({ length: 100 }, () => randomBytes(1e6))];
  for (const [name, files] of Object.entries({ small: texts(200), large })) {
    await outputOf([findProgram("git"), "init", "--bare", "--initial-branch", "agent/work", repository(name)]);
    await commit(repository(name), files);
  }
  await using _origin = serveGit(crabtrap.route, (url) => repository(url.includes("/small.git") ? "small" : "large"));
  const policy = {
    allow: [{ prefix: SERVER }],
    deny: [{ prefix: SERVER, when: { git: { refs: ["refs/heads/main"] } } }],
  };
  const cloning = (name: string): string => `git clone ${SERVER}/${name}.git work`;
  const pushing = "cd work; pwd >> 0/0; git -c user.name=A -c user.email=a@example.com commit -am Edit; git push";
  yield* besideRun(crabtrap, policy, "200 files", cloning("small"));
  yield* besideRun(crabtrap, policy, "the same, with a commit and a push", `${cloning("small")}; ${pushing}`);
  yield* besideRun(crabtrap, policy, "5,000 files and 100 MB", cloning("large"));
};
