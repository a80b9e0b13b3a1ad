import { createHash, createHmac } from "node:crypto";

const sha256 = (data) => createHash("sha256").update(data).digest("hex");
const hmac = (key, data) => createHmac("sha256", key).update(data).digest();

/** Checks a Signature Version 4 against the bytes that arrived. */
export function isSigned({ method, url, headers }, body, secret) {
  const [, scope, names, signature] = headers.authorization.match(
    /Credential=[^/]+\/(\S+), SignedHeaders=(\S+), Signature=(\w+)/,
  );
  const [path, query = ""] = url.split("?");
  const fields = names.split(";").map((name) => `${name}:${headers[name].replace(/ +/g, " ")}\n`).join("");
  const canonical = [method, path, query.split("&").sort().join("&"), fields, names, sha256(body)].join("\n");
  const signed = ["AWS4-HMAC-SHA256", headers["x-amz-date"], scope, sha256(canonical)].join("\n");
  return hmac(scope.split("/").reduce(hmac, `AWS4${secret}`), signed).toString("hex") === signature;
}
