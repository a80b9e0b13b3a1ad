import assert from "node:assert/strict";
import { join } from "node:path";
import { openAuthority } from "../../src/ca/authority.ts";
import { crabtrap, testWith } from "../support/command.ts";
import { certificateFolder } from "./openssl.ts";

const modeOf = (...path) => Deno.statSync(join(...path)).mode & 0o777;

Deno.test("ca init makes a private CA and keeps it, until --force replaces it", async () => {
  using folder = certificateFolder();
  const { home } = folder;
  Deno.mkdirSync(home, { mode: 0o755 });

  const first = await crabtrap(["ca", "init"], { home });
  const again = await crabtrap(["ca", "init"], { home });
  const forced = await crabtrap(["ca", "init", "--force"], { home });

  assert.deepEqual([first.code, forced.code], [0, 0]);
  assert.ok(first.stdout.includes(`--cacert ${join(home, "ca.pem")}`));
  assert.deepEqual(again, first);
  assert.notEqual(forced.stdout, first.stdout);
  assert.deepEqual([modeOf(home), modeOf(home, "ca-key.pem")], [0o700, 0o600]);
});

Deno.test("processes that start together agree on one CA", async () => {
  using folder = certificateFolder();

  const results = await Promise.all(Array.from({ length: 6 }, () => crabtrap(["ca", "init"], { home: folder.home })));

  assert.equal(results[0].code, 0);
  for (const result of results) assert.deepEqual(result, results[0]);
});

testWith(["openssl"], "a crash while either file is written leaves a folder that the next start mends", async () => {
  using folder = certificateFolder();
  folder.write("home/ca-key.pem.new", "-----BEGIN PRIV");
  const before = await openAuthority(folder);
  assert.equal(modeOf(folder.home, "ca-key.pem"), 0o600);

  Deno.renameSync(before.certPath, `${before.certPath}.new`);
  const after = await openAuthority(folder);

  await folder.verifyStrictly(after.mint("api.example.com").cert, before.certPem);
});

Deno.test("a CA that has lost its key is refused, and the mend that is named works", async () => {
  using folder = certificateFolder();
  await openAuthority(folder);
  Deno.removeSync(join(folder.home, "ca-key.pem"));

  await assert.rejects(openAuthority(folder), /Cannot read the CA key.*ca init --force/);

  assert.equal((await crabtrap(["ca", "init", "--force"], { home: folder.home })).code, 0);
  await openAuthority(folder);
});

Deno.test("a derived key depends on the CA and the purpose alone", async () => {
  using one = certificateFolder();
  using other = certificateFolder();
  const derive = async (folder, purpose) => (await openAuthority(folder)).deriveKey(purpose);

  const key = await derive(one, "digest");

  assert.equal(key.length, 32);
  assert.deepEqual(await derive(one, "digest"), key);
  assert.notDeepEqual(await derive(one, "placeholder"), key);
  assert.notDeepEqual(await derive(other, "digest"), key);
});
