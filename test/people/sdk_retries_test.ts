import assert from "node:assert/strict";
import OpenAI from "openai";
import Stripe from "stripe";
import { boundHeaders } from "../../src/request/varying.ts";
import { findProgram, ROOT, start, tempFolder, testWith } from "../support/command.ts";
import { startOrigin } from "../support/origin.ts";

/** `callTwice` makes one call twice, and the SDK retries each once: four tries, which one approval must cover. */
async function assertOneRequest(callTwice) {
  const headers = { "retry-after-ms": "1", "request-id": "req_a1B2c3D4e5F6g7", "content-type": "application/json" };
  await using origin = await startOrigin({
    secure: false,
    host: "127.0.0.1",
    respond: (request, response) =>
      response.writeHead(503, headers).end(request.headers["x-amz-date"] ? "" : '{"error":{}}'),
  });
  await callTwice(origin);

  const tries = origin.requests.map(({ headers }) => Object.entries(headers));
  assert.equal(tries.length, 4);
  assert.ok(new Set(tries.map(String)).size > 1);
  for (const one of tries) assert.deepEqual(boundHeaders(one), boundHeaders(tries[0]));
}

Deno.test("an approval covers the retries of OpenAI's SDK", () =>
  assertOneRequest(async ({ url }) => {
    const client = new OpenAI({ baseURL: url, apiKey: "test", maxRetries: 1 });
    for (const _ of [1, 2]) await assert.rejects(client.responses.create({ model: "m", input: "hi" }));
  }));

Deno.test("an approval covers the retries of Stripe's SDK", () =>
  assertOneRequest(async ({ port }) => {
    const client = new Stripe("test", { host: "127.0.0.1", port, protocol: "http", maxNetworkRetries: 1 });
    for (const _ of [1, 2]) await assert.rejects(client.refunds.create({ charge: "ch_1" }));
  }));

testWith(
  ["python3"],
  "an approval covers the retries of AWS's SDK",
  () =>
    assertOneRequest(async ({ url }) => {
      using home = tempFolder();
      const script = `${ROOT}/test/clients/sqs_retry.py`;
      await using python = start(["env", "-i", `HOME=${home.path}`, findProgram("python3"), script, url]);
      const { code, stderr } = await python.exited;
      assert.equal(code, 0, stderr);
    }),
);
