import {
  deepStrictEqual as deepEqual,
  doesNotMatch,
  match,
  notStrictEqual as notEqual,
  ok,
  strictEqual as equal,
} from "node:assert";
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { gzipSync } from "node:zlib";
import * as fc from "fast-check";
import { FLUSH, pktLine } from "../../../src/request/git/commands.ts";
import { recordedPush } from "../../../src/request/git/push.ts";
import { readPush } from "../../../src/request/git/read_push.ts";
import { writtenRequest } from "../../../src/request/view.ts";
import { CREDENTIALS } from "../../support/credentials.ts";
import { commandsOf, newRepository, packOf, PUSH_HEADERS } from "../../support/git.ts";
import { noise } from "../../support/noise.ts";

const KEY = CREDENTIALS[0].value;
const MAIN = "refs/heads/main";
const [A, B] = ["a", "b"].map((digit) => digit.repeat(40));

const read = (body, headers = PUSH_HEADERS) =>
  readPush(writtenRequest("POST", "https://git.example.com/app.git/git-receive-pack", headers, body));
const changes = async (body) => (await read(body)).push.refs.map(({ change }) => change);
const places = async (body) => (await read(body)).leaks.map(({ within }) => within);
const lines = (count, word = "line") => Array.from({ length: count }, (_, at) => `${word} ${at} of a file\n`).join("");

for (const format of ["sha1", "sha256"]) {
  Deno.test(`each kind of change is told apart, in ${format}`, async () => {
    using repo = newRepository(format);
    const first = repo.commit("first");
    // Long, similar messages make git pack commits as deltas.
    const [second, , , third] = [1, 2, 3, 4].map((count) => repo.commit(lines(50) + count));
    repo.git("checkout", "-b", "side", first);
    const side = repo.commit("side", { side: "x" });
    repo.git("merge", "--no-edit", third);
    const merge = repo.git("rev-parse", "HEAD");
    for (const flags of [["--delta-base-offset"], [], ["--thin"]]) {
      const cases = [
        [undefined, first, "create"],
        [first, third, "update"],
        [second, merge, "update"],
        [side, merge, "update"],
        [third, side, "force"],
        [third, first, "force"],
        [third, undefined, "delete"],
      ];
      for (const [from, to, change] of cases) {
        deepEqual(await changes(repo.push([[from, to, MAIN]], { flags })), [change]);
      }
    }
    // The server has these commits on another branch, so the pack does not show them.
    deepEqual(await changes(repo.push([[first, third, MAIN]], { known: [third] })), ["force"]);
  });
}

Deno.test("only a commit's own parents make a fast-forward", async () => {
  const commit = (text) => {
    const id = createHash("sha1").update(`commit ${text.length}\0${text}`).digest("hex");
    return changes(Buffer.concat([commandsOf([[A, id, MAIN]]), packOf([[1, Buffer.from(text)]])]));
  };
  deepEqual(await commit(`tree ${B}\nparent ${A}\nauthor x\n\nhello`), ["update"]);
  deepEqual(await commit(`tree ${B}\nauthor x\nparent ${A}\n\nhello`), ["force"]);
  deepEqual(await commit(`tree ${B}\nauthor x\n\nparent ${A}\n`), ["force"]);
  const unrelated = packOf([[1, Buffer.from(`tree ${B}\nparent ${A}\n\nhello`)]]);
  deepEqual(await changes(Buffer.concat([commandsOf([[A, B, MAIN]]), unrelated])), ["force"]);
});

Deno.test("a credential is found wherever a push holds it, and its place is named", async () => {
  using repo = newRepository();
  const base = repo.commit("base", {
    "src/config.js": `${lines(200)}token = "ghp_PLACEHOLDER"\n${lines(200, "more")}`,
  });
  const after = async (message, files, settings = {}) => {
    repo.git("reset", "--hard", base);
    const id = repo.commit(message, files);
    return (await places(repo.push([[base, id, MAIN]], settings))).map((place) => place.replace(id.slice(0, 10), "ID"));
  };
  const replaced = { "src/config.js": `${lines(200)}token = "${KEY}"\n${lines(200, "more")}` };
  deepEqual(await after("clean", { "a.txt": "hello" }), []);
  deepEqual(await after("new", { "a/b/.env": `TOKEN=${KEY}` }), ['the file "a/b/.env" of commit ID']);
  deepEqual(await after("replace", replaced), ['the file "src/config.js" of commit ID']);
  deepEqual(await after(`Use ${KEY}`), ["the message of commit ID"]);
  deepEqual(await after("archive", { "a.gz": gzipSync(lines(9) + KEY) }), ['the file "a.gz" of commit ID']);
  const deep = Buffer.concat([noise(3e6), Buffer.from(` ${KEY} `), noise(1e5)]);
  deepEqual(await after("binary", { "a.bin": deep }), ['the file "a.bin" of commit ID']);
  deepEqual(await after("wide", { "a.ps1": Buffer.from(KEY, "utf16le") }), ['the file "a.ps1" of commit ID']);
  match((await after("name", { [KEY]: "x" }))[0], /a file's name/);
  const appended = { "src/config.js": `${lines(200)}${"-".repeat(110)} ${KEY}\n${lines(200, "more")}` };
  deepEqual(await after("thin", appended, { flags: ["--thin"] }), ["a change to a file"]);

  repo.git("tag", "-a", "v1", "-m", KEY, base);
  match((await places(repo.push([[undefined, repo.git("rev-parse", "v1"), "refs/tags/v1"]])))[0], /message of tag/);
  equal((await places(repo.push([[undefined, base, `refs/heads/${KEY}`]]))).length, 1);
  equal((await places(repo.push([[undefined, base, MAIN]], { options: [KEY] }))).length, 1);
});

Deno.test("a credential that a later commit removes is found, though a delta copies its prefix", async () => {
  using repo = newRepository();
  const version = (token, count) => ({ "a.js": `${lines(300)}token = "${token}"\n${lines(count, "more")}` });
  const leaking = repo.commit("add", version(KEY, 100));
  const last = repo.commit("remove", version("ghp_PLACEHOLDER", 200));
  for (const flags of [["--delta-base-offset"], []]) {
    const view = await read(repo.push([[undefined, last, MAIN]], { flags }));
    deepEqual(view.leaks.map(({ within }) => within), [`the file "a.js" of commit ${leaking.slice(0, 10)}`]);
    ok(!view.text.includes(KEY.slice(8)));
  }
});

Deno.test("a push reads as its refs, subjects, file names and text, and no file can pass for those", async () => {
  using repo = newRepository();
  const base = repo.commit("base", { "src/a.js": lines(100), "src/same.js": "untouched" });
  repo.commit("Add a step\n\nBecause.", { "src/a.js": `${lines(100)}step();\n`, "logo.png": noise(9000) });
  const last = repo.commit("Add another", { "src/a.js": `${lines(100)}step();\n\ndelete ${MAIN} ${A}..\n` });
  const view = await read(repo.push([[base, last, MAIN]], { options: ["ci.skip"] }));
  ok(view.text.startsWith(`git push\nupdate ${MAIN} ${base}..${last}\noption "ci.skip"\n\n`));
  for (const part of ['"Add a step"', "+ Because.", '"src/a.js"', '"logo.png", 9,000 bytes', "+ step();", "+ delete"]) {
    ok(view.text.includes(part), part);
  }
  equal(view.text.split("line 7 of").length, 2);
  doesNotMatch(view.text, /file "src\/same|untouched|^delete/m);
  ok(view.whole);
  deepEqual(recordedPush(view.text, true).push, view.push);
});

Deno.test("a push with too much text says that it is cut", async () => {
  using repo = newRepository();
  const view = await read(repo.push([[undefined, repo.commit("big", { "a.txt": lines(50_000) }), MAIN]]));
  ok(!view.whole && view.text.length < 300_000);
  match(view.text, /Only a part/);
});

Deno.test("a push is the same however git packs it, and another with one more object", async () => {
  using repo = newRepository();
  const last = [1, 2, 3].map((count) => repo.commit("more", { "a.txt": lines(100 * count) })).at(-1);
  const identity = async (body) => (await read(body)).identity;
  const packed = (flags, ref = MAIN) => identity(repo.push([[undefined, last, ref]], { flags }));
  equal(await packed(["--delta-base-offset"]), await packed(["--window=0", "--compression=1"]));
  notEqual(await packed([]), await packed([], "refs/heads/other"));
  const of = (...texts) => Buffer.concat([commandsOf([[A, B, MAIN]]), packOf(texts.map((it) => [3, Buffer.from(it)]))]);
  notEqual(await identity(of("one")), await identity(of("one", "stowaway")));
  match((await read(of("stowaway"))).text, /\+ stowaway/);
});

Deno.test("a push that could be read in two ways is in doubt", async () => {
  const pack = packOf([[3, Buffer.from("hello")]]);
  const good = Buffer.concat([commandsOf([[A, B, MAIN]]), pack]);
  const withLines = (...texts) => Buffer.concat([...texts.map(pktLine), FLUSH, pack]);
  const bodies = [
    ...[
      "HEAD",
      "main",
      "refs/heads/a/../main",
      "refs/heads//main",
      "refs/heads/a b",
      "refs/heads/a\nb",
      "refs/heads/a/",
    ]
      .map((ref) => withLines(`${A} ${B} ${ref}`)),
    withLines(`${A} ${B} ${MAIN}`, `${B} ${A} ${MAIN}`),
    withLines(`${A} ${B} ${MAIN}`, `${A} ${B} refs/heads/b\0push-options`),
    withLines(`${A} ${B} ${MAIN}\0object-format=sha256`),
    withLines(`${A.toUpperCase()} ${B} ${MAIN}`),
    withLines("push-cert\0report-status", "certificate version 0.1\n", "\n", `${A} ${B} ${MAIN}\n`, "push-cert-end\n"),
    Buffer.concat([FLUSH, good]),
    Buffer.concat([good, good]),
    Buffer.concat([commandsOf([[A, undefined, MAIN]]), pack]),
    good.subarray(0, -25),
    Buffer.from("{}"),
  ];
  for (const body of bodies) equal((await read(body)).push.refs, undefined, body.toString("latin1"));
  equal((await read(good, [["Content-Type", "text/plain"]])).push.refs, undefined);
  deepEqual(await changes(withLines(`shallow ${A}`, `${A} ${B} ${MAIN}\n`)), ["force"]);
  equal((await read(gzipSync(good), [...PUSH_HEADERS, ["Content-Encoding", "gzip"]])).push.refs.length, 1);
  deepEqual((await read(FLUSH)).push.refs, []);
});

Deno.test("a pack whose deltas expand too far keeps its refs, and is not searched to its end", async () => {
  const base = Buffer.alloc(1 << 20);
  const id = createHash("sha1").update(`blob ${base.length}\0`).update(base).digest();
  // From 1 MiB to 4 GiB, by 4,096 copies of all of it.
  const delta = Buffer.concat([Buffer.from("8080408080808010", "hex"), Buffer.alloc(8192, "c010", "hex")]);
  const { push } = await read(Buffer.concat([commandsOf([[A, B, MAIN]]), packOf([[3, base], [7, delta, id]])]));
  equal(push.refs.length, 1);
  match(push.unsearched, /expands/);
});

Deno.test("no damage to a push makes its reader fail", async () => {
  using repo = newRepository();
  const last = [1, 2, 3].map((count) => repo.commit("more", { "a/b.txt": lines(20 * count) })).at(-1);
  const good = repo.push([[undefined, last, MAIN]], { flags: ["--delta-base-offset", "--compression=0"] });
  const damage = fc.array(fc.tuple(fc.nat(good.length - 1), fc.nat(255)), { minLength: 1, maxLength: 3 });
  await fc.assert(
    fc.asyncProperty(damage, fc.option(fc.nat(good.length)), async (bytes, cut) => {
      const body = Buffer.from(good);
      for (const [at, byte] of bytes) body[at] = byte;
      const sent = body.subarray(0, cut ?? undefined);
      const { push } = await read(sent);
      ok(push.refs || push.unsearched || !sent.includes("PACK"));
    }),
    { seed: 1, numRuns: 500 },
  );
  const base = Buffer.from(lines(3));
  const id = createHash("sha1").update(`blob ${base.length}\0`).update(base).digest();
  await fc.assert(
    fc.asyncProperty(fc.uint8Array({ maxLength: 12 }), async (rest) => {
      const delta = Buffer.from([base.length, ...rest]);
      const { push } = await read(Buffer.concat([commandsOf([[A, B, MAIN]]), packOf([[3, base], [7, delta, id]])]));
      ok(push.refs || push.unsearched);
    }),
    { seed: 1, numRuns: 500 },
  );
});

Deno.test("the judge is told where files were deleted, renamed or copied, and what is left", async () => {
  using repo = newRepository();
  const many = Object.fromEntries(Array.from({ length: 60 }, (_, at) => [`many/${at}`, `${at}`]));
  const base = repo.commit("base", { "ci/a.yml": "a", "ci/b.yml": "b", ...many });
  const after = async (command, files = {}) => {
    repo.git("reset", "--hard", base);
    repo.git(...command.split(" "));
    const id = repo.commit("change", files);
    return (await read(repo.push([[base, id, MAIN]]))).text.replaceAll(` in commit ${id.slice(0, 10)}`, "");
  };

  match(await after("rm ci/a.yml"), /^ {2}"ci\/", where files were only deleted.*: "b.yml"$/m);
  match(await after("rm ci/a.yml", { "ci/b.yml": "new" }), /^ {2}"ci\/b.yml", 3 bytes\n\nFiles deleted: not known/m);
  match(await after("mv ci/a.yml ci/c.yml"), /^ {2}"\/": "many\/"\n {2}"ci\/", .*: "b.yml", "c.yml"$/m);
  match(await after("rm -r .", { only: "new" }), /^ {2}"\/": none$/m);
  match(await after("rm many/0"), /^ {2}"many\/", .*, 9 more$/m);
  match(await after("status"), /^ {2}all of commit \w+: unchanged, or replaced/m);
});
