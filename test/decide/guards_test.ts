import assert from "node:assert/strict";
import { decideText, policyOf, ruling } from "../support/policy.ts";

Deno.test("a private address is denied in every spelling, even in observe mode", async () => {
  const hosts =
    "localhost a.localhost 127.0.0.1 2130706433 0x7f.1 0177.0.0.1 0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.169.254 " +
    "100.64.0.1 224.0.0.1 240.0.0.1 255.255.255.255 198.18.0.1 168.63.129.16 [::1] [::] [::ffff:127.0.0.1] [::127.0.0.1] " +
    "[64:ff9b::10.0.0.1] [2002:a00:1::] [2001::1] [fd00::1] [fe80::1] [fec0::1] [ff02::1]";
  for (const host of hosts.split(" ")) {
    assert.equal(await ruling({ mode: "observe" }, `http://${host}/`), "guard", host);
  }
  for (const host of ["8.8.8.8", "[2606:4700::1]", "[64:ff9b::8.8.8.8]", "a.test"]) {
    assert.equal(await ruling({ mode: "observe" }, `http://${host}/`), "observe", host);
  }
});

Deno.test("the line that a denial names is enough to reach the address", async () => {
  for (const url of ["http://localhost:3000/", "https://10.0.0.7/", "http://[fd00::1]:81/"]) {
    const { reason } = await decideText(policyOf("mode: observe"), url);
    assert.equal(await ruling(`mode: observe\n${reason.match(/private: \[.*/)[0]}`, url), "observe");
  }
});

Deno.test("a private entry opens only its own addresses and port, and allows nothing by itself", async () => {
  const policy = { mode: "observe", private: ["localhost:3000", "10.20.0.0/16"] };
  for (const host of ["127.0.0.1:3000", "[::1]:3000", "10.20.9.9:1"]) {
    assert.equal(await ruling(policy, `http://${host}`), "observe");
  }
  for (const host of ["localhost:3001", "127.0.0.2:3000", "10.21.0.1"]) {
    assert.equal(await ruling(policy, `http://${host}`), "guard");
  }
  assert.equal(await ruling({ private: ["localhost"] }, "http://localhost/"), "fallback");
});

Deno.test("a path may have 256 segments, however they are spelled", async () => {
  const under = (path) => ruling({ mode: "observe" }, `https://a.test${path}`);
  assert.deepEqual(await Promise.all(["/a".repeat(256), "/a".repeat(257), `/${"a%2F".repeat(256)}`].map(under)), [
    "observe",
    "guard",
    "guard",
  ]);
});
