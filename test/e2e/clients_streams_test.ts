/** WebSocket and gRPC clients through `crabtrap run`, against servers that share no code with the proxy. */
import assert from "node:assert/strict";
import { client, testWithPython, throughRun } from "../clients/through_run.ts";
import { testAuthority } from "../support/certificates.ts";
import { start, tempFolder } from "../support/command.ts";

/** Starts a program's server, and runs its client through the proxy. */
async function converse(program, scheme) {
  using folder = tempFolder();
  const host = "echo.localhost";
  const { cert, key } = testAuthority().mint(host);
  const python = ["python3", client(program)];
  await using server = start([...python, "serve", folder.write("cert.pem", cert), folder.write("key.pem", key)]);
  const [, port] = await server.printed(/(\d+)\n/, "stdout");
  const authority = `${host}:${port}`;
  return await throughRun({ url: `https://${authority}`, authority }, [...python, "call", `${scheme}://${authority}`]);
}

testWithPython(["websocket", "websockets"], "a WebSocket client exchanges text and bytes", async () => {
  const { stdout, allowed, denied } = await converse("websocket_echo.py", "wss");

  assert.deepEqual([stdout, allowed, denied], ["hello\nTrue\n", 1, 0]);
});

testWithPython(["grpc"], "a gRPC client gets replies, trailers, errors and a two-way stream", async () => {
  const { stdout, allowed, denied } = await converse("grpc_echo.py", "https");

  assert.deepEqual([stdout, allowed, denied], ["HELLO trailer\nNOT_FOUND gone\ngo!\ngo!!\ngo!!!\n", 3, 0]);
});
