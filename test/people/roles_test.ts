import * as fc from "fast-check";
import assert from "node:assert/strict";
import { hasRole, ROLES, sees, strongest } from "../../src/people/roles.ts";

Deno.test("several groups give the highest role, and never a power that no one of them gives", async () => {
  const agents = ["a", "b", "c"];
  const grant = fc.record({ role: fc.constantFrom(...ROLES), agents: fc.subarray(agents, { minLength: 1 }) }, {
    requiredKeys: ["role"],
  });
  await fc.assert(
    fc.property(fc.array(grant, { minLength: 1 }), (grants) => {
      const joined = strongest(grants);
      assert.ok(grants.every(({ role }) => hasRole(joined, role)));
      for (const agent of [...agents, undefined]) {
        assert.equal(sees(joined, agent), grants.some((one) => hasRole(one, joined.role) && sees(one, agent)));
      }
    }),
    { seed: 1 },
  );
  assert.equal(strongest([]), undefined);
});
