import assert from "node:assert/strict";
import { join } from "node:path";
import { ROOT, run, testWith } from "../support/command.ts";

const SCRIPT = join(ROOT, "deploy/firewall.sh");
/** The script never runs in the network namespace of the machine. */
const APART = ["unshare", "--map-root-user", "--net"];
const NEEDS = ["unshare", "ip", "iptables", "ip6tables", "python3"];

testWith(NEEDS, "the firewall leaves only the proxy and the agent's own servers, however often it runs", async () => {
  const { stdout, stderr } = await run([...APART, "python3", join(ROOT, "test/sandbox/firewall_lab.py"), SCRIPT]);
  assert.equal(stderr, "");
  const [open, first, second, ipv6] = JSON.parse(stdout);

  assert.equal(open.reached.length, 11);
  assert.deepEqual(first.reached, ["tcp 192.0.2.1 8080", "tcp 127.0.0.1 3000"]);
  assert.deepEqual(second, first);
  assert.deepEqual(ipv6.reached, ["tcp 2001:db8::1 8080", "tcp 127.0.0.1 3000"]);
});

testWith(NEEDS, "the firewall refuses a name, a range or a bad port", async () => {
  for (const args of [[], ["proxy", "8080"], ["db", "8080"], ["192.0.2.0/24", "8080"], ["192.0.2.1", "1:9000"]]) {
    const { code, stderr } = await run([...APART, SCRIPT, ...args]);

    assert.equal(code, 2);
    assert.match(stderr, /Usage: firewall.sh/);
  }
});
