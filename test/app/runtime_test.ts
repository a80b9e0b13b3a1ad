import assert from "node:assert/strict";
import { HTTPParser } from "node:_http_common";
import tls from "node:tls";
import { checkRuntime } from "../../src/app/runtime.ts";

Deno.test("an untested runtime is taken if its internals are the same, and else refused by name", async () => {
  await checkRuntime("9.0.0");

  const changes = [
    [HTTPParser.prototype, "execute", () => 0, /Deno 9.0.0 differs in its HTTP parser .*Run crabtrap on Deno 2/],
    [tls.Server.prototype, "emit", () => assert.fail("gone"), /differs in its sockets/],
  ];
  for (const [owner, name, changed, message] of changes) {
    const real = owner[name];
    owner[name] = changed;
    await assert.rejects(checkRuntime("9.0.0"), message).finally(() => owner[name] = real);
  }
});
