import { Buffer } from "node:buffer";
import { createHash, createHmac } from "node:crypto";
import { crc32 } from "node:zlib";

const sha256 = (data) => createHash("sha256").update(data).digest("hex");
const hmac = (key, data) => createHmac("sha256", key).update(data).digest();

const TRAILING_CHECKSUM = "STREAMING-UNSIGNED-PAYLOAD-TRAILER";

/** An upload's content. Newer SDKs send it in chunks with a checksum after them; nothing if that does not hold. */
export function contentOf({ headers }, body) {
  if (headers["x-amz-content-sha256"] !== TRAILING_CHECKSUM) return body;
  const [, content, sum] = /^\w+\r\n(.*)\r\n0\r\nx-amz-checksum-crc32:(\S+)/s.exec(body.toString("latin1")) ?? [];
  const bytes = sum && Buffer.from(content, "latin1");
  return bytes && crc32(bytes) === Buffer.from(sum, "base64").readUInt32BE() ? bytes : undefined;
}

/** Checks a Signature Version 4 against the bytes that arrived. */
export function isSigned({ method, url, headers }, body, secret) {
  const [, scope, names, signature] = headers.authorization.match(
    /Credential=[^/]+\/(\S+), SignedHeaders=(\S+), Signature=(\w+)/,
  );
  const [path, query = ""] = url.split("?");
  const fields = names.split(";").map((name) => `${name}:${headers[name].replace(/ +/g, " ")}\n`).join("");
  const unsigned = headers["x-amz-content-sha256"] === TRAILING_CHECKSUM && contentOf({ headers }, body);
  const canonical = [
    method,
    path,
    query.split("&").sort().join("&"),
    fields,
    names,
    unsigned ? TRAILING_CHECKSUM : sha256(body),
  ].join("\n");
  const signed = ["AWS4-HMAC-SHA256", headers["x-amz-date"], scope, sha256(canonical)].join("\n");
  return hmac(scope.split("/").reduce(hmac, `AWS4${secret}`), signed).toString("hex") === signature;
}
