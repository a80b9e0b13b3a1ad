/** What it costs to check an agent's AWS signature and make it anew, against the same request with no signature of ours. */
import { Buffer } from "node:buffer";
import { openAuthority } from "../../../src/ca/authority.ts";
import { ALGORITHM, sha256, signatureOf, signRequest } from "../../../src/credentials/aws/signature.ts";
import { keyIdFor, standInFor } from "../../../src/credentials/placeholder.ts";
import { placeholderKey } from "../../../src/credentials/vault.ts";
import type { Header } from "../../../src/http/message.ts";
import { newToken, tokenHash } from "../../../src/policy/tokens.ts";
import { openTunnel, type Route } from "../client.ts";
import { type Check, medianMs, under } from "./check.ts";
import { DOMAIN, OWN_PLACES, serveOwn, toOwn } from "./own_origin.ts";

const NAME = "AWS_SECRET_ACCESS_KEY";
const [token, keyId, secret] = [newToken(), crypto.randomUUID().slice(-12), crypto.randomUUID()];
const BODY = JSON.stringify({ TableName: "orders", Key: { id: { S: "1234" } } });

export const signing: Check = async function* ({ route, home }) {
  await using _origin = serveOwn(route, `*.${DOMAIN}`, async (request) => {
    const signedAgain = request.headers.get("authorization")!.includes(`=${keyId}/`);
    const right = await request.text() === BODY && request.url.includes("//aws.") === signedAgain;
    return new Response("{}", { status: right ? 200 : 400, headers: { "content-type": "application/x-amz-json-1.0" } });
  });
  const key = placeholderKey(await openAuthority({ home }));
  const ways = [toOwn(route, "plain"), toOwn(route, "aws")];
  using open = new DisposableStack();
  const steps = await Promise.all(ways.map(async (way) => {
    const tunnel = open.use(await openTunnel(way));
    const request = signed(way, keyIdFor(NAME, key), standInFor(NAME, [], key));
    return () => tunnel.exchange(request);
  }));
  const [plain, resigned] = await medianMs(5000, steps);
  yield { name: "a small request, µs", value: plain * 1000 };
  yield { name: "added by signing it again, µs", value: (resigned - plain) * 1000, target: under(200) };
};

signing.variation = {
  places: OWN_PLACES,
  token,
  policy: { tokens: [tokenHash(token)], secrets: { [NAME]: { hosts: [`aws.${DOMAIN}`], aws: {} } } },
  env: { AWS_ACCESS_KEY_ID: keyId, [NAME]: secret, AWS_SESSION_TOKEN: "", AWS_EC2_METADATA_DISABLED: "true" },
};

function signed({ origin }: Route, id: string, placeholder: string): Buffer {
  const headers: Header[] = [
    ["content-length", `${BODY.length}`],
    ["content-type", "application/x-amz-json-1.0"],
    ["host", `${origin.host}:${origin.port}`],
    ["x-amz-date", "20270101T000000Z"],
    ["x-amz-target", "DynamoDB_20120810.GetItem"],
  ];
  const names = headers.map(([name]) => name).join(";");
  const authorization = (value: string): Header => [
    "authorization",
    `${ALGORITHM} Credential=${id}/20270101/us-east-1/dynamodb/aws4_request, SignedHeaders=${names}, Signature=${value}`,
  ];
  const unsigned = signatureOf("", [...headers, authorization("0".repeat(64))])!;
  const value = signRequest(
    placeholder,
    unsigned,
    { method: "POST", path: "/", query: "", payload: sha256(BODY) },
    headers,
  );
  const lines = [...headers, authorization(value)].map((header) => header.join(": "));
  return Buffer.from(["POST / HTTP/1.1", ...lines, "", BODY].join("\r\n"));
}
