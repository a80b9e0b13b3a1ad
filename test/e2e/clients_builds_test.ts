/** Package managers that are installed under the home each fetch a package from a registry, and build with it. */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { startNamedOrigin } from "../clients/names.ts";
import { client } from "../clients/through_run.ts";
import { sandboxTest, stage, SYSTEM_PATH } from "../sandbox/stage.ts";
import { findProgram } from "../support/command.ts";

const REGISTRY = "https://registry.example.com";
const said = (program, ...args) => execFileSync(program, args, { encoding: "utf8" }).trim();
const installed = (program) => realpathSync(findProgram(program));

/** A line of a script that puts a copy of a tool under the home. */
const copy = (from, to) => `mkdir -p $(dirname ${to}); cp -al ${from} ${to} 2>/dev/null || cp -aT ${from} ${to}`;

/** Serves `~/served` as the registry, and runs a script that must print "built". `bin` are the tools' folders. */
async function assertBuilds(here, bin, script, env = {}) {
  await using registry = await startNamedOrigin(new URL(REGISTRY).host, {
    respond({ url }, response) {
      const file = join(here.home, "served", decodeURIComponent(url).replace(/\/$/, "/index.html"));
      if (url.endsWith("/")) response.setHeader("content-type", "text/html");
      if (existsSync(file)) response.end(readFileSync(file));
      else response.writeHead(404).end();
    },
  });
  const PATH = [...bin.map((folder) => join(here.home, folder)), SYSTEM_PATH].join(":");

  const { stdout, stderr } = await here.run(`set -e; ${script}`, { env: { ...registry.env, PATH, ...env } });

  assert.match(stdout, /built\n$/, stdout + stderr);
  assert.ok(registry.requests.length > 0);
  assert.match(stderr, new RegExp(`crabtrap: ${registry.requests.length} allowed`));
}

const project = (files) => stage({ allow: [{ prefix: REGISTRY }] }, files);

const NODE = ".nvm/versions/node/v24";
const THING = { name: "thing", version: "1.0.0" };
const NODE_FILES = {
  "package/package.json": THING,
  "package/index.js": "module.exports = 'built'",
  "project/package.json": { scripts: { build: "node -p 'require(`thing`)'" } },
  "served/thing": {
    name: "thing",
    "dist-tags": { latest: "1.0.0" },
    time: { "1.0.0": "2020-01-01T00:00:00Z" },
    versions: { "1.0.0": { ...THING, dist: { tarball: `${REGISTRY}/files/thing.tgz` } } },
  },
};

function installNode(here, program, root) {
  const [target, name] = [installed(program), `lib/node_modules/${program}`];
  return here.outside(`cd; mkdir served/files; tar -czf served/files/thing.tgz package
    ${copy(installed("node"), `${NODE}/bin/node`)}; ${copy(root, `${NODE}/${name}`)}
    ln -s ../${name}${target.slice(root.length)} ${NODE}/bin/${program}`);
}

sandboxTest(["node", "npm"], "npm under nvm, with the registry of ~/.npmrc", async () => {
  using here = project(NODE_FILES);
  await installNode(here, "npm", dirname(dirname(installed("npm"))));
  // Deno reads this file too, so crabtrap's own modules are named apart.
  here.write(".npmrc", `@acme:registry=${REGISTRY}`);

  await assertBuilds(
    here,
    [`${NODE}/bin`],
    `npm install --no-audit --registry $(npm config get @acme:registry) thing; npm run build`,
  );
});

sandboxTest(["node", "yarn"], "Yarn 4 under nvm", async () => {
  using here = project({
    ...NODE_FILES,
    "project/.yarnrc.yml": `npmRegistryServer: ${REGISTRY}\nenableTelemetry: false`,
  });
  await installNode(here, "yarn", dirname(dirname(installed("yarn"))));

  await assertBuilds(here, [`${NODE}/bin`], "yarn add thing; yarn node -p 'require(`thing`)'");
});

sandboxTest(["python3"], "pip under pyenv, with the index of pip.conf", async () => {
  const wheel = "thing-1.0-py3-none-any.whl";
  using here = project({
    "thing.py": "print('built')",
    "thing-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: thing\nVersion: 1.0\n",
    "thing-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "thing-1.0.dist-info/RECORD": "",
    "served/simple/thing/index.html": `<!DOCTYPE html><a href="/${wheel}">${wheel}</a>`,
    ".config/pip/pip.conf": `[global]\nindex-url = ${REGISTRY}/simple\n`,
    ".pyenv/shims/python": '#!/bin/sh\nexec ~/.pyenv/versions/3/bin/python "$@"',
  });
  await here.outside(`cd; python3 -m zipfile -c served/${wheel} thing.py thing-1.0.dist-info
    python3 -m venv --without-pip .pyenv/versions/3`);

  await assertBuilds(
    here,
    [".pyenv/shims"],
    "python -m venv .venv; .venv/bin/pip install -q thing; .venv/bin/python -m thing",
  );
});

sandboxTest(["cargo", "rustc", "cc"], "cargo under rustup, with the mirror of config.toml", async () => {
  const manifest = (name) => `[package]\nname = "${name}"\nversion = "1.0.0"\nedition = "2021"\n`;
  using here = project({
    "thing-1.0.0/Cargo.toml": manifest("thing"),
    "thing-1.0.0/src/lib.rs": 'pub const WORD: &str = "built";',
    "served/config.json": { dl: `${REGISTRY}/{crate}.crate` },
    ".cargo/config.toml":
      `[source.crates-io]\nreplace-with = "ours"\n[source.ours]\nregistry = "sparse+${REGISTRY}/"\n`,
    "project/Cargo.toml": `${manifest("app")}[dependencies]\nthing = "1"\n`,
    "project/src/main.rs": 'fn main() { println!("{}", thing::WORD) }',
  });
  await here.outside("cd; tar -czf served/thing.crate thing-1.0.0");
  const cksum = hash("sha256", readFileSync(join(here.home, "served/thing.crate")));
  here.write("served/th/in/thing", JSON.stringify({ name: "thing", vers: "1.0.0", deps: [], features: {}, cksum }));
  // A distribution's cargo is used where it is.
  if (findProgram("rustup")) {
    await here.outside(`cd; ${copy(installed("rustup"), ".cargo/bin/rustup")}; ln -s rustup .cargo/bin/cargo
      ln -s rustup .cargo/bin/rustc; ln -s ${said("rustup", "show", "home")} .rustup`);
  }

  await assertBuilds(here, [".cargo/bin"], "cargo run -q");
});

sandboxTest(["go", "python3"], "go under ~/sdk, with the proxy of go env", async () => {
  const module = "example.com/thing";
  using here = project({
    [`${module}@v1.0.0/thing.go`]: 'package thing\nconst Word = "built"',
    [`served/${module}/@v/v1.0.0.mod`]: `module ${module}\n`,
    [`served/${module}/@v/v1.0.0.info`]: { Version: "v1.0.0" },
    ".config/go/env": `GOPROXY=${REGISTRY}\nGOSUMDB=off\n`,
    "project/go.mod": `module app\nrequire ${module} v1.0.0\n`,
    "project/main.go": `package main\nimport "${module}"\nfunc main() { println(thing.Word) }`,
  });
  const zip =
    `import zipfile; zipfile.ZipFile("served/${module}/@v/v1.0.0.zip", "w").write("${module}@v1.0.0/thing.go")`;
  await here.outside(`cd; python3 -c '${zip}'; mkdir sdk; ln -s ${realpathSync(said("go", "env", "GOROOT"))} sdk/go`);

  await assertBuilds(here, ["sdk/go/bin"], "go mod tidy; go build; ./app 2>&1");
});

sandboxTest(["mvn", "javac", "jar"], "Maven under SDKMAN", async () => {
  const ids = (name) => `<groupId>test</groupId><artifactId>${name}</artifactId><version>1</version>`;
  const pom = (name, more = "") => `<project><modelVersion>4.0.0</modelVersion>${ids(name)}${more}</project>`;
  const central = `<id>central</id><url>${REGISTRY}</url>`;
  using here = project({
    "plugin/META-INF/maven/plugin.xml": `<plugin>${ids("build")}<goalPrefix>build</goalPrefix><mojos><mojo>
      <goal>compile</goal><implementation>Build</implementation><language>java</language>
      <instantiationStrategy>per-lookup</instantiationStrategy></mojo></mojos></plugin>`,
    "served/test/build/1/build-1.pom": pom("build"),
    "project/pom.xml": pom(
      "app",
      `<pluginRepositories><pluginRepository>${central}</pluginRepository></pluginRepositories>`,
    ),
    "project/Main.java": 'class Main { public static void main(String[] a) { System.out.println("built"); } }',
  });
  const [maven, jdk] = ["mvn", "javac"].map((program) => dirname(dirname(installed(program))));
  await here.outside(`cd; ${copy(maven, ".sdkman/candidates/maven/3")}; ln -s 3 .sdkman/candidates/maven/current
    ${jdk}/bin/javac -cp '${maven}/lib/*' -proc:none -d plugin ${client("Build.java")}
    ${jdk}/bin/jar -cf served/test/build/1/build-1.jar -C plugin .`);

  await assertBuilds(here, [".sdkman/candidates/maven/current/bin"], "mvn -B -q test:build:1:compile; java Main");
});
