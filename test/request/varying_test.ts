import assert from "node:assert/strict";
import { boundHeaders } from "../../src/request/varying.ts";

const bound = (lines) => JSON.stringify(boundHeaders(lines.split("\n").map((line) => line.split(/: (.*)/, 2))));
const aws = (key, day, region, signature) =>
  `Authorization: AWS4-HMAC-SHA256 Credential=${key}/${day}/${region}/s3/aws4_request, SignedHeaders=host, Signature=${signature}`;
const oauth = (token, nonce) =>
  `Authorization: OAuth oauth_token="${token}", oauth_nonce="${nonce}", oauth_timestamp="1${nonce}", oauth_signature="a${nonce}%3D"`;

Deno.test("an approval is not bound to what varies between tries", () => {
  for (
    const [first, second] of [
      ["Accept: a\nX-Team: b", "x-team: b\naccept: a"],
      ["Content-Length: 5", "Transfer-Encoding: chunked"],
      ["X-Request-Id: req-1\nIdempotency-Key: order_77_a", "X-Request-Id: req-2\nIdempotency-Key: order_77_b"],
      ["Accept: a", "Accept: a\nX-Stainless-Retry-Count: 2\ntracestate: vendor=7"],
      ["Date: Mon, 04 Jan 2027 15:00:00 GMT", "Date: Mon, 04 Jan 2027 15:00:31 GMT"],
      ["amz-sdk-request: attempt=1", "amz-sdk-request: ttl=20270104T150000Z; attempt=2; max=5"],
      ["User-Agent: Boto3/1.40 m/Z,b,D cfg/legacy", "User-Agent: Boto3/1.40 m/D,b,Z cfg/legacy"],
      [aws("KEY", "20270104", "eu-west-1", "aa"), aws("KEY", "20270105", "eu-west-1", "bb")],
      [oauth("ann", "1"), oauth("ann", "2")],
      ["Authorization: SharedKey acct:YQ==", "Authorization: SharedKey acct:Yg=="],
      [
        'Signature-Input: s=();created=1;keyid="k"\nSignature: s=:YQ==:',
        'Signature-Input: s=();created=2;keyid="k"\nSignature: s=:Yg==:',
      ],
    ]
  ) assert.equal(bound(first), bound(second));
});

Deno.test("an approval is bound to every other header, and to who signs", () => {
  for (
    const [first, second] of [
      ["Stripe-Account: acct_test", "Stripe-Account: acct_live"],
      ["Accept: a", "Accept: a\nX-Amz-Acl: public-read"],
      ["Authorization: Bearer test", "Authorization: Bearer live"],
      ["Cookie: org=1", "Cookie: org=2"],
      ["X-Role: a\nX-Role: b", "X-Role: b\nX-Role: a"],
      ["X-Request-Id: 1", "X-Request-Id: all of the customer list"],
      ["X-Request-Id: 1", `X-Request-Id: ${"a".repeat(129)}`],
      ["X-Request-Id: 1", "X-Request-Id: 1\nX-Request-Id: 2"],
      [aws("TEST", "20270104", "eu-west-1", "aa"), aws("LIVE", "20270104", "eu-west-1", "aa")],
      [aws("KEY", "20270104", "eu-west-1", "aa"), aws("KEY", "20270104", "us-east-1", "aa")],
      [oauth("ann", "1"), oauth("bob", "1")],
      ["Authorization: SharedKey test:YQ==", "Authorization: SharedKey live:YQ=="],
      ['Signature-Input: s=();created=1;keyid="test"', 'Signature-Input: s=();created=1;keyid="live"'],
    ]
  ) assert.notEqual(bound(first), bound(second));
});
