import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { spawnSync } from "node:child_process";
import { createHash, createHmac } from "node:crypto";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { isSigned } from "../clients/sigv4.ts";
import { testWithPython } from "../clients/through_run.ts";
import { testAuthority } from "../support/certificates.ts";
import { eventually, ROOT, start, tempFolder, testWith } from "../support/command.ts";
import { startOrigin } from "../support/origin.ts";
import { freePort } from "../support/ports.ts";
import { madeUp, runAsAgent, startWithSecrets } from "../support/secrets.ts";

const keysOf = (name) => ({
  id: `ASIA${madeUp(name, 16).toUpperCase()}`,
  secret: madeUp(`${name} secret`, 40),
  token: `${madeUp(`${name} token`, 200)}/+=`,
});
const [USER, ROLE] = ["user", "role"].map(keysOf);
/** Itself, since a shim such as pyenv's does not work in an empty environment. */
const PYTHON = spawnSync("python3", ["-c", "import sys; print(sys.executable)"], { encoding: "utf8" }).stdout?.trim();
const boto3 = (...args) => [PYTHON, join(ROOT, "test/clients/aws.py"), ...args];
const policyFor = (url, aws = {}) => ({
  allow: [{ prefix: url }],
  secrets: { AWS_SECRET_ACCESS_KEY: { hosts: [new URL(url).hostname], aws } },
});
const NO_METADATA = { AWS_EC2_METADATA_DISABLED: "true" };

async function startSeaweed(folder) {
  const names = ["master", "volume", "filer", "s3"].flatMap((part) => [`${part}.port`, `${part}.port.grpc`]).concat(
    "s3.port.https",
  );
  const ports = names.map(freePort);
  const { cert, key } = testAuthority().mint("localhost");
  const identities = [{
    name: "user",
    credentials: [{ accessKey: USER.id, secretKey: USER.secret }],
    actions: ["Admin"],
  }];
  const weed = start([
    ...[
      "weed",
      "server",
      "-s3",
      "-ip=127.0.0.1",
      "-ip.bind=127.0.0.1",
      `-dir=${folder.path}`,
      "-s3.port.iceberg=0",
      "-master.peers=none",
    ],
    ...[
      "-master.volumeSizeLimitMB=500",
      "-volume.max=20",
      "-volume.minFreeSpace=0",
      `-s3.config=${folder.write("s3.json", { identities })}`,
    ],
    ...[`-s3.cert.file=${folder.write("cert.pem", cert)}`, `-s3.key.file=${folder.write("key.pem", key)}`],
    ...names.map((name, at) => `-${name}=${ports[at]}`),
  ], { cwd: folder.path });
  await weed.printed(/Start Seaweed S3 API Server .* https port/);
  await eventually(() => Deno.connect({ port: ports.at(-1) }).then((socket) => socket.close() ?? true, () => false));
  return { ...weed, url: `https://localhost:${ports.at(-1)}` };
}

const sha256 = (data) => createHash("sha256").update(data).digest("hex");
const hmac = (key, data) => createHmac("sha256", key).update(data).digest();

/** An upload in signed chunks, as the Java SDK makes it. boto3 never does. */
function inSignedChunks(url, chunks, { AWS_ACCESS_KEY_ID: id, AWS_SECRET_ACCESS_KEY: secret }, trailing) {
  const time = new Date().toISOString().replace(/[-:]|\.\d+/g, "");
  const scope = `${time.slice(0, 8)}/us-east-1/s3/aws4_request`;
  const key = scope.split("/").reduce(hmac, `AWS4${secret}`);
  const sign = (kind, ...lines) =>
    hmac(key, [`AWS4-HMAC-SHA256${kind}`, time, scope, ...lines].join("\n")).toString("hex");
  const payload = `STREAMING-AWS4-HMAC-SHA256-PAYLOAD${trailing ? "-TRAILER" : ""}`;
  const headers = {
    "content-encoding": "aws-chunked",
    host: new URL(url).host,
    "x-amz-content-sha256": payload,
    "x-amz-date": time,
    "x-amz-decoded-content-length": `${chunks.join("").length}`,
    ...trailing && { "x-amz-trailer": "x-amz-checksum-crc32" },
  };
  const names = Object.keys(headers).join(";");
  const fields = Object.entries(headers).map((field) => `${field.join(":")}\n`).join("");
  let signature = sign("", sha256(["PUT", new URL(url).pathname, "", fields, names, payload].join("\n")));
  headers.authorization = `AWS4-HMAC-SHA256 Credential=${id}/${scope},SignedHeaders=${names},Signature=${signature}`;
  let body = [...chunks, ""].map((chunk) =>
    `${chunk.length.toString(16)};chunk-signature=${signature = sign(
      "-PAYLOAD",
      signature,
      sha256(""),
      sha256(chunk),
    )}\r\n${chunk && `${chunk}\r\n`}`
  ).join("");
  const sum = `x-amz-checksum-crc32:${
    Buffer.from(crc32(chunks.join("")).toString(16).padStart(8, "0"), "hex").toString("base64")
  }`;
  if (trailing) body += `${sum}\r\nx-amz-trailer-signature:${sign("-TRAILER", signature, sha256(`${sum}\n`))}\r\n`;
  return { method: "PUT", headers, body: `${body}\r\n` };
}

testWith(
  ["weed", "python3"],
  "boto3 uses SeaweedFS's S3 with placeholders, in every kind of upload, up to 200 MB",
  async () => {
    using folder = tempFolder();
    await using s3 = await startSeaweed(folder);
    const env = { AWS_ACCESS_KEY_ID: USER.id, AWS_SECRET_ACCESS_KEY: USER.secret, AWS_SESSION_TOKEN: "" };
    await using proxy = await startWithSecrets(policyFor(s3.url), { env });

    assert.equal(await runAsAgent(proxy, boto3("s3", s3.url), NO_METADATA), "refused\nrefused\n");
    for (const trailing of [false, true]) {
      const url = `${s3.url}/bucket/chunked`;
      const chunks = ["a ".repeat(32_768), "b ".repeat(32_768), "the end"];
      const { status, text, headers } = await proxy.fetch(url, inSignedChunks(url, chunks, proxy.variables, trailing));
      assert.equal(status, 200, text);
      assert.equal(headers.get("etag"), `"${createHash("md5").update(chunks.join("")).digest("hex")}"`);
    }

    const everything = await proxy.everything();
    assert.ok(!everything.includes(USER.secret) && !everything.includes(USER.id));
    const refused = (await proxy.records()).filter(({ status }) => status === 403);
    assert.deepEqual(refused.map(({ code, notes }) => [code, notes?.unswapped?.[0].secret]), [
      ["rule", "AWS_SECRET_ACCESS_KEY"],
      ["foreign_credential", undefined],
    ]);
  },
);

testWithPython(
  ["boto3"],
  "a profile's temporary keys sign for any service, STS hands out placeholders, and IAM no key",
  async () => {
    using folder = tempFolder();
    await using aws = await startOrigin({
      host: "aws.localhost",
      respond(request, response, body) {
        const [id, scope] = request.headers.authorization.match(/Credential=(\w+)\/(\S+),/).slice(1);
        const keys = [USER, ROLE].find((keys) =>
          keys.id === id && keys.token === request.headers["x-amz-security-token"]
        );
        const url = scope.includes("/lambda/") ? request.url.replaceAll("%", "%25") : request.url;
        if (
          !keys || !isSigned({ ...request, method: request.method, url, headers: request.headers }, body, keys.secret)
        ) return response.writeHead(403).end();
        const action = new URLSearchParams(`${body}`).get("Action");
        const result = action === "AssumeRole"
          ? `<Credentials><AccessKeyId>${ROLE.id}</AccessKeyId><SecretAccessKey>${ROLE.secret}</SecretAccessKey><SessionToken>${ROLE.token}</SessionToken></Credentials>`
          : `<Arn>${keys === ROLE ? "the role" : "the user"} ${keys.token}</Arn>`;
        response.setHeader("content-type", "text/xml").end(
          `<${action}Response><${action}Result>${result}</${action}Result></${action}Response>`,
        );
      },
    });
    const file = folder.write(
      "credentials",
      `[dev]\naws_access_key_id = ${USER.id}\naws_secret_access_key = ${USER.secret}\naws_session_token = ${USER.token}\n`,
    );
    const env = { AWS_SHARED_CREDENTIALS_FILE: file, AWS_CONFIG_FILE: folder.write("config", "") };
    await using proxy = await startWithSecrets(policyFor(aws.url, { profile: "dev" }), { env });

    const printed = await runAsAgent(proxy, boto3("sts", aws.url), NO_METADATA);

    assert.match(printed, /\nthe role \*+\nrefused\n$/);
    assert.deepEqual([aws.requests.length, (await proxy.decisions(4))[3].code], [3, "leak"]);
    const everything = printed + await proxy.everything();
    assert.deepEqual(
      [USER, ROLE].flatMap(Object.values).filter((value) => everything.includes(value.slice(0, 40))),
      [],
    );
  },
);

Deno.test("an upload that is signed again streams: the origin has a chunk before the agent sends the next", async () => {
  const arrived = Promise.withResolvers();
  await using aws = await startOrigin({ host: "aws.localhost" });
  aws.server.on("request", (request) => request.once("data", arrived.resolve));
  await using proxy = await startWithSecrets(policyFor(aws.url), {
    env: { AWS_ACCESS_KEY_ID: USER.id, AWS_SECRET_ACCESS_KEY: USER.secret },
  });
  const { body, ...init } = inSignedChunks(
    `${aws.url}/a`,
    ["a ".repeat(32_768), "b ".repeat(32_768)],
    proxy.variables,
    false,
  );
  async function* inTwo() {
    yield Buffer.from(body.slice(0, 70_000));
    await arrived.promise;
    yield Buffer.from(body.slice(70_000));
  }

  assert.equal((await proxy.fetch(`${aws.url}/a`, { ...init, body: ReadableStream.from(inTwo()) })).status, 200);
  assert.match(aws.requests[0].headers.authorization, new RegExp(USER.id));
  assert.equal(aws.requests[0].body.length, body.length);
});
