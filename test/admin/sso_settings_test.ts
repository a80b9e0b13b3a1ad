import assert from "node:assert/strict";
import { readSsoSettings } from "../../src/admin/sso_settings.ts";

const FULL = {
  CRABTRAP_OIDC_ISSUER: "https://login.example.com",
  CRABTRAP_OIDC_CLIENT_ID: "id",
  CRABTRAP_OIDC_CLIENT_SECRET: "secret",
  CRABTRAP_OIDC_ROLES: '{"ops":"admin"}',
};
const read = (changes) => readSsoSettings({ ...FULL, ...changes }, "https://crabtrap.example.com/");

Deno.test("sign-on is off when unset, and settings that are partial or unsafe are refused by name", () => {
  assert.equal(readSsoSettings({ CRABTRAP_OIDC_ISSUER: "" }), undefined);
  assert.deepEqual(read({}).roles, new Map([["ops", { role: "admin" }]]));
  assert.throws(() => readSsoSettings(FULL), /needs --public-url/);
  assert.throws(() => read({ CRABTRAP_OIDC_CLIENT_SECRET: "" }), /needs CRABTRAP_OIDC_CLIENT_SECRET/);
  assert.throws(() => read({ CRABTRAP_OIDC_ISSUER: "http://login.example.com" }), /ISSUER must be an https URL/);
  for (const roles of ["ops=admin", "{}", '{"ops":"boss"}', '{"ops":{"role":"admin","agent":["a"]}}']) {
    assert.throws(() => read({ CRABTRAP_OIDC_ROLES: roles }), /ROLES must be JSON/);
  }
});
