import assert from "node:assert/strict";
import { boundParts } from "../../src/request/same_request.ts";
import { writtenRequest } from "../../src/request/view.ts";

async function bound(boundary, value) {
  const body = `--${boundary}\r\nContent-Disposition: form-data; name="a"\r\n\r\n${value}\r\n--${boundary}--\r\n`;
  const request = writtenRequest("POST", "https://a.test/", [[
    "Content-Type",
    `multipart/form-data; boundary=${boundary}`,
  ]], body);
  return boundParts(request, await request.body()).join("");
}

Deno.test("an upload is the same with another boundary, unless that changes what a part holds", async () => {
  assert.equal(await bound("one", "5"), await bound("another", "5"));
  assert.notEqual(await bound("one", "5"), await bound("one", "6"));
  assert.notEqual(await bound("5", "amount--5"), await bound("999", "amount--999"));
});
