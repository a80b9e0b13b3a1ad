import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { withoutEchoes } from "../../src/credentials/echo.ts";
import { Scanner } from "../../src/credentials/scanner.ts";

const [value, placeholder] = ["Zq7r4Xw9aB3dE6gH9jK2mN5p", "placeholder-0123456789ab"];
const scanner = new Scanner([{ name: "KEY", value, placeholder, hosts: [] }], false);

async function shown(pieces) {
  const body = ReadableStream.from(pieces.map((piece) => Buffer.from(piece)));
  const headers = [["Content-Length", `${pieces.join("").length}`]];
  const response = withoutEchoes({ status: 200, reason: "OK", headers, body, trailers: [] }, scanner);
  return `${Buffer.concat(await Array.fromAsync(response.body))}`;
}

Deno.test("a body with a length shows no character of a value, wherever it is cut", async () => {
  for (const encoding of ["latin1", "hex", "base64"]) {
    const around = (text) => `${"some text ".repeat(200)}${Buffer.from(text).toString(encoding)} and Zq`;
    const text = around(value);
    for (let at = 1990; at < text.length; at++) {
      assert.equal(await shown([text.slice(0, at), text.slice(at)]), around(placeholder), `${encoding} at ${at}`);
    }
    assert.equal(await shown([...text]), around(placeholder));
  }
});
