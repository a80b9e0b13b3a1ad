import assert from "node:assert/strict";
import { join } from "node:path";
import { finished } from "node:stream/promises";
import { openDatabase, reconnecting } from "../../src/db/database.ts";
import { journalFolder, socketFolder } from "../../src/db/location.ts";
import { tempFolder, testUnless } from "../support/command.ts";
import { freshDatabase, MISSING_SERVER, testOnBoth } from "../support/postgres.ts";

testOnBoth("a database from a newer release is refused", async (location) => {
  {
    await using database = await openDatabase(location);
    await database.sql`insert into crabtrap.migrations (version) values (999)`;
  }
  await assert.rejects(openDatabase(location), /a newer crabtrap has taken it to schema 999/);
});

testUnless(MISSING_SERVER, "a database that cannot hold all text is refused", async () => {
  await using latin = await freshDatabase("encoding LATIN1 locale 'C' template template0");
  await assert.rejects(openDatabase({ home: "unused", databaseUrl: latin.url }), /records need UTF8/);
});

Deno.test("the embedded database is shared safely, even from a home with a long path", async (t) => {
  using folder = tempFolder();
  const home = join(folder.path, "long".repeat(40));
  await using holder = await openDatabase({ home });
  await using guest = await openDatabase({ home });
  await holder.sql`create table numbers (n int)`;

  await t.step("its socket is private", () => assert.equal(Deno.statSync(socketFolder(home)).mode & 0o777, 0o700));

  await t.step("each client gets its own answers and errors", async () => {
    await Promise.all([holder, guest].map(async ({ sql }, client) => {
      for (let n = client; n < 200; n += 2) {
        assert.equal((await sql`select ${n}::int as n`)[0].n, n);
        await assert.rejects(sql`select ${n}::int / 0`, /division by zero/);
      }
    }));
  });

  await t.step("a client that vanishes is rolled back", async () => {
    const leaver = await openDatabase({ home });
    const connection = await leaver.sql.reserve();
    await connection`begin`;
    await connection`insert into numbers values (1)`;
    await leaver[Symbol.asyncDispose]();
    assert.equal((await guest.sql`select * from numbers`).length, 0);
  });

  await t.step("a backend that dies is started again", async () => {
    // The comment hides this from the bridge, and the backend cannot wait for input.
    await assert.rejects(async () =>
      await finished((await guest.sql.unsafe("/**/ copy numbers from stdin").writable()).end())
    );
    for (const { sql } of [holder, guest]) {
      assert.equal((await reconnecting(() => sql`select * from numbers`)).length, 0);
    }
  });

  await t.step("a guest takes over when the holder leaves", async () => {
    await holder.sql`insert into numbers values (2)`;
    await holder[Symbol.asyncDispose]();
    assert.deepEqual([...await reconnecting(() => guest.sql`select n from numbers`)], [{ n: 2 }]);
  });

  await guest[Symbol.asyncDispose]();
  Deno.removeSync(socketFolder(home), { recursive: true });
});

Deno.test("a journal belongs to its database, whatever the login and options", () => {
  const folder = (databaseUrl) => journalFolder({ home: "/home", databaseUrl });
  assert.equal(folder("postgres://a:old@db/audit"), folder("postgresql://b:new@db/audit?sslmode=require"));
  const others = [undefined, "postgres://db/audit", "postgres://db/other", "postgres:///audit?host=/run/postgresql"];
  assert.equal(new Set(others.map(folder)).size, others.length);
});
