import assert from "node:assert/strict";
import { isPrivate } from "../../src/policy/addresses.ts";
import { openDesk, testAtDesk } from "../support/desk.ts";

testAtDesk(
  ["curl", "getent"],
  "a name looks public in the sandbox, and still leads only through the proxy",
  async () => {
    await using desk = await openDesk({ "docs.example.com": () => new Response("page") });
    const policy = desk.write("policy.yaml", { allow: [{ prefix: "https://docs.example.com" }] });
    const script = "getent hosts docs.example.com; curl -s --noproxy '*' https://docs.example.com/";

    const { stdout, stderr } = await desk.crabtrap(["run", "--policy", policy, "--", "sh", "-c", script]);

    assert.match(stdout, /^\d.*\npage$/, stderr);
    assert.equal(isPrivate(stdout.match(/^[\d.]+/)[0]), false);
    assert.match(stderr, /1 allowed/);
  },
);
