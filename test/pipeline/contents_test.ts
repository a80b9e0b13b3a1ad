/** Pushes and archives through the proxy, in every framing. */
import { deepStrictEqual as deepEqual, match, ok, strictEqual as equal } from "node:assert";
import { Buffer } from "node:buffer";
import { gzipSync } from "node:zlib";
import { withoutThinPacks } from "../../src/pipeline/git_responses.ts";
import { archived, multipart, MULTIPART_TYPE, npmPublish } from "../support/archives.ts";
import { crabtrap, run, tempFolder, testWith } from "../support/command.ts";
import { CREDENTIALS } from "../support/credentials.ts";
import { FRAMINGS } from "../support/framings.ts";
import { commandsOf, packOf, PUSH_HEADERS } from "../support/git.ts";
import { startInProcess } from "../support/in_process.ts";
import { noise } from "../support/noise.ts";
import { startPlainOrigin } from "../support/origin.ts";
import { decideText, policyOf } from "../support/policy.ts";

const KEY = CREDENTIALS[0].value;
const PADDING = "Text that compresses, so that no key stands in an archive as it is.\n".repeat(20);
const typed = (type) => [["Content-Type", type]];
const nested = (depth) => depth === 0 ? Buffer.from(PADDING) : gzipSync(nested(depth - 1));

const push = (...files) =>
  Buffer.concat([
    commandsOf([[undefined, "a".repeat(40), "refs/heads/a"]]),
    packOf(files.map((file) => [3, Buffer.from(file)])),
  ]);

/** Each with its headers, and its code under `leaks: deny`. */
function bodies(secret) {
  const files = (size) => ({ "a.bin": noise(size), ".env": PADDING + secret });
  const found = secret === KEY ? "leak" : "rule";
  return [0, 400_000].flatMap((size) => [
    [archived("tgz", files(size)), typed("application/gzip"), found],
    [multipart({ file: archived("zip", files(size)) }), typed(MULTIPART_TYPE), found],
    [npmPublish(archived("tgz", files(size))), typed("application/json"), found],
    [push(noise(size), PADDING + secret), PUSH_HEADERS, found],
  ]);
}

for (const leaks of ["deny", "mask", "allow"]) {
  testWith(
    ["tar", "zip"],
    `under leaks: ${leaks}, an archive or a push gets one answer, however it is framed`,
    async () => {
      await using origin = await startPlainOrigin();
      const policy = { allow: { prefix: origin.url, methods: ["POST"], leaks }, private: [origin.authority] };
      await using proxy = await startInProcess(policy);
      const tooDeep = [[nested(5), typed("application/gzip")], [npmPublish(nested(5)), typed("application/json")], [
        push(nested(5)),
        PUSH_HEADERS,
      ]];
      for (const [body, headers, guarded = "unreadable"] of [...bodies(KEY), ...bodies("none"), ...tooDeep]) {
        const code = leaks === "allow" ? "rule" : guarded;
        equal((await decideText(policyOf(policy), `POST ${origin.url}/files/a`, { headers, body })).code, code);
        for (const [framing, send] of Object.entries(FRAMINGS)) {
          origin.requests.length = 0;
          await send(proxy.port, { method: "POST", url: `${origin.url}/files/a`, headers, body });
          const record = proxy.records.at(-1);
          const context = `${framing}, ${headers}, ${body.length} bytes: ${record.reason}`;
          equal(record.code, code, context);
          deepEqual(
            origin.requests.map((request) => request.body.equals(body)),
            code === "rule" ? [true] : [],
            context,
          );
          if (code === "unreadable") match(record.reason, /4 deep.*leaks: "?allow/, context);
        }
      }
      ok(!JSON.stringify(proxy.records).includes(KEY));
    },
  );
}

Deno.test("a secret's real value stays out of a push and an archive, even under leaks: allow", async () => {
  using folder = tempFolder();
  const value = noise(20).toString("hex");
  const policy = folder.write("agent.yaml", {
    allow: { prefix: "https://git.example.com", leaks: "allow" },
    secrets: { DB_PASSWORD: { hosts: ["db.example.com"] } },
  });
  for (const [body, [header]] of [[push(PADDING + value), PUSH_HEADERS], [gzipSync(PADDING + value), typed("a/b")]]) {
    const sending = [
      "-H",
      header.join(": "),
      "--data-binary",
      `@${folder.write("body", body)}`,
      "POST",
      "https://git.example.com/a",
    ];
    const { stdout } = await crabtrap(["check", "--policy", policy, "--format", "json", ...sending], {
      env: { DB_PASSWORD: value },
    });
    equal(JSON.parse(stdout).code, "leak");
  }
});

testWith(["npm"], "npm publish is refused for a key in its tarball, and names the file", async () => {
  await using origin = await startPlainOrigin();
  await using proxy = await startInProcess({ allow: { prefix: origin.url }, private: [origin.authority] });
  using folder = tempFolder();
  folder.write("app/package.json", { name: "tiny", version: "1.0.0" });
  folder.write("app/config.js", PADDING + KEY);
  const settings = [
    `--registry=${origin.url}`,
    `--//${origin.authority}/:_authToken=made-up`,
    `--proxy=http://127.0.0.1:${proxy.port}`,
  ];
  const env = { HOME: folder.path, npm_config_update_notifier: "false" };

  const { code, stderr } = await run(["npm", "publish", ...settings], { cwd: `${folder.path}/app`, env });

  equal(code, 1);
  match(stderr, /crabtrap denied.*package\/config\.js/);
  deepEqual(origin.requests.filter(({ method }) => method !== "GET"), []);
});

Deno.test("git's advertisement gains no-thin and nothing else, however it is cut", async () => {
  const refs = (capabilities) => {
    const line = `${"0".repeat(40)} capabilities^{}\0${capabilities}\n`;
    return `001f# service=git-receive-pack\n0000${(line.length + 4).toString(16).padStart(4, "0")}${line}0000`;
  };
  for (const [sent, expected] of [[refs("report-status"), refs("report-status no-thin")], ["<html>", "<html>"]]) {
    for (const size of [1, 7, 1000]) {
      const chunks = sent.match(new RegExp(`.{1,${size}}`, "gs")).map((text) => Buffer.from(text));
      equal(Buffer.concat(await Array.fromAsync(withoutThinPacks(ReadableStream.from(chunks)))).toString(), expected);
    }
  }
});
