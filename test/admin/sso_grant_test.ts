import assert from "node:assert/strict";
import { grantOf, nameOf, whyNoGrant } from "../../src/admin/sso_grant.ts";

const roles = { "email:ann@acme.example": "admin", "email:ann@gmail.com": "reviewer", "domain:acme.example": "viewer" };
const MAPPING = { groupsClaim: "groups", roles: new Map(Object.entries(roles).map(([key, role]) => [key, { role }])) };
const google = (email, hd) => ({ iss: "https://accounts.google.com", email, email_verified: true, hd });

Deno.test("an address or a domain gives a role only where the provider vouches for it", () => {
  for (
    const [claims, role] of [
      [google("Ann@acme.example", "acme.example"), "admin"],
      [google("bob@acme.example", "acme.example"), "viewer"],
      [google("ann@gmail.com"), "reviewer"],
      [google("ann@acme.example"), undefined],
      [google("bob@other.example", "other.example"), undefined],
      [{ email: "bob@acme.example", xms_edov: true }, "viewer"],
      [{ email: "ann@acme.example" }, undefined],
      [{ email: "ann@acme.example", email_verified: "false" }, undefined],
      [{ email: "bob@evil-acme.example", email_verified: true }, undefined],
      [{ email: '"bob@acme.example"@evil.example', email_verified: true }, undefined],
      [{ groups: ["email:ann@acme.example", "domain:acme.example"] }, undefined],
    ]
  ) assert.equal(grantOf(claims, MAPPING)?.role, role, JSON.stringify(claims));
});

Deno.test("Entra ID's claim in place of too many groups is named as the cause", () => {
  assert.match(whyNoGrant({ _claim_names: { groups: "src1" } }, MAPPING), /more than 200 groups/);
});

Deno.test("nobody gets another's name by claiming their address", () => {
  const names = [true, "true", undefined, "false"].map((email_verified) =>
    nameOf({ sub: "7", email: "pat@a.test", email_verified })
  );
  assert.deepEqual(names, ["sso:pat@a.test", "sso:pat@a.test", "sso:pat@a.test (7)", "sso:pat@a.test (7)"]);
});
