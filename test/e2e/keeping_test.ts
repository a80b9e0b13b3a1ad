import assert from "node:assert/strict";
import { join } from "node:path";
import postgres from "postgres";
import { aged, logged, opening } from "../audit/records.ts";
import {
  COMMAND,
  crabtrap,
  eventually,
  findProgram,
  jsonLines,
  ROOT,
  run,
  start,
  tempFolder,
  testUnless,
} from "../support/command.ts";
import { freshDatabase, MISSING_SERVER } from "../support/postgres.ts";
import { startRelay } from "../support/relay.ts";

/** Runs commands that must succeed in a home, on a database. */
const commandsIn = (home, url = "") => async (...args) => {
  const { code, stdout, stderr } = await crabtrap(args, { home, env: { CRABTRAP_DATABASE_URL: url } });
  assert.equal(code, 0, stdout + stderr);
  return stdout;
};

/** The shell block under this heading of the manual. */
function documented(heading) {
  const page = Deno.readTextFileSync(join(ROOT, "docs", "audit-log.md"));
  return page.slice(page.indexOf(`# ${heading}\n`)).match(/```sh\n([^]*?)```/)[1];
}

testUnless(MISSING_SERVER, "db copy moves everything to a server, after an interruption too", async () => {
  await using database = await freshDatabase();
  await using relay = await startRelay(database.url);
  using home = tempFolder();
  const [embedded, server] = [commandsIn(home.path), commandsIn(home.path, database.url)];
  const records = [aged(30, { body: 'a\tb\n"é" \0 \\N' }), ...Array.from({ length: 2500 }, () => opening())];
  await logged({ home: home.path }, records);
  await embedded("label", records[0].id, "deny");
  await embedded("user", "add", "ann", "--role", "reviewer");
  const job = JSON.parse(await embedded("jobs", "new", "--agent", "bot", "--format", "json"));
  await embedded("jobs", "stop", job.id);

  relay.silenceAt("copy crabtrap.seals");
  await using interrupted = start([...COMMAND, "db", "copy", "--to", relay.url, "--home", home.path]);
  await eventually(relay.hasGoneSilent);
  interrupted.signal("SIGKILL");
  await relay[Symbol.asyncDispose]();
  assert.equal(await server("audit"), "");
  for (const _ of ["once", "again"]) {
    assert.match(await embedded("db", "copy", "--to", database.url), /^Copied 2,501 records/);
  }

  for (const command of [["audit"], ["stats"], ["changes"], ["user", "list"], ["jobs"], ["audit", "verify"]]) {
    assert.equal(await server(...command, "--format", "json"), await embedded(...command, "--format", "json"));
  }
  await logged({ home: home.path, databaseUrl: database.url }, [opening()]);
  await server("user", "add", "bob", "--role", "viewer");
  assert.equal(jsonLines(await server("audit", "--format", "json", "--after", "0")).length, 2502);
  assert.match(await server("audit", "verify"), /as it was written. 2,502 records .* in 1 chain\.\n$/);
  const refused = await crabtrap(["db", "copy", "--to", database.url], { home: home.path });
  assert.deepEqual([refused.code, /of its own/.test(refused.stderr)], [2, true]);
});

Deno.test("the manual's backup of a home opens whole, and verifies", async () => {
  using folder = tempFolder();
  const home = join(folder.path, "home");
  const command = commandsIn(home);
  await logged({ home }, [opening()]);
  await command("audit");
  await logged({ home }, [opening()]);

  const [backUp, restore] = documented("The embedded database").split("\n\n");
  for (const script of [backUp, `rm -r "$CRABTRAP_HOME"`, restore]) {
    const { code, stderr } = await run(["sh", "-ec", script], { cwd: folder.path, env: { CRABTRAP_HOME: home } });
    assert.equal(code, 0, stderr);
  }

  assert.match(await command("audit", "verify"), /2 records checked/);
  assert.equal(jsonLines(await command("audit", "--format", "json")).length, 2);
});

const MISSING_DUMP = MISSING_SERVER ?? (findProgram("pg_dump") ? undefined : "pg_dump");

testUnless(MISSING_DUMP, "the manual's backup of a server restores, and verify says what came after it", async () => {
  await using original = await freshDatabase();
  await using restored = await freshDatabase();
  using home = tempFolder();
  const [before, after] = [original, restored].map(({ url }) => commandsIn(home.path, url));
  const shell = async (script) => {
    const env = { CRABTRAP_DATABASE_URL: original.url, NEW_DATABASE_URL: restored.url };
    const { code, stderr } = await run(["sh", "-ec", script], { cwd: home.path, env });
    assert.equal(code, 0, stderr);
  };
  const [backUp, restore] = documented("A server").split("\n\n");
  await logged({ home: home.path, databaseUrl: original.url }, [aged(30), opening()]);
  const kept = await before("audit", "--format", "json");
  await shell(backUp);
  await logged({ home: home.path, databaseUrl: original.url }, [opening()]);
  await before("audit");

  await shell(restore);

  assert.equal(await after("audit", "--format", "json"), kept);
  await logged({ home: home.path, databaseUrl: restored.url }, [opening()]);
  await after("audit");
  const { code, stdout } = await crabtrap(["audit", "verify", "--database-url", restored.url], { home: home.path });
  assert.equal(code, 1);
  Deno.removeSync(stdout.match(/^(\S+) knows number 2 /)[1]);
  assert.match(await after("audit", "verify"), /3 records checked/);
});

testUnless(MISSING_SERVER, "audit verify runs elsewhere on public keys, for a role that can only read", async () => {
  await using database = await freshDatabase();
  await using sql = postgres(database.url, { onnotice() {} });
  using home = tempFolder();
  const proxy = commandsIn(home.path, database.url);
  const [record] = await logged({ home: home.path, databaseUrl: database.url }, [opening()]);
  await proxy("audit");
  const seals = home.write("seals.jsonl", `\ufeff${(await proxy("audit", "seals")).replaceAll("\n", "\r\n")}`);
  const role = `reader_${crypto.randomUUID().slice(0, 8)}`;
  await using stack = new AsyncDisposableStack();
  await sql.unsafe(`create role ${role} login in role pg_read_all_data`);
  stack.defer(() => sql.unsafe(`drop role ${role}`));
  const reading = Object.assign(new URL(database.direct), { username: role }).href;
  const verify = (...args) => crabtrap(["audit", "verify", "--database-url", reading, ...args]);

  assert.equal((await verify("--seals", seals)).code, 0);
  await using empty = await freshDatabase();
  assert.equal((await crabtrap(["audit", "verify", "--database-url", empty.url], { home: home.path })).code, 2);
  await sql`update crabtrap.records set decision = 'deny'`;
  const { code, stdout } = await verify("--seals", seals);
  assert.deepEqual([code, stdout.split(",")[0]], [1, `Record ${record.id}`]);

  const mistakes = [[[], /no key/], [["--seals", home.write("bad", "{}")], /bad:1: /], [
    ["--since", "1h"],
    /takes no --since/,
  ]];
  for (const [args, message] of mistakes) {
    const { code, stderr } = await verify(...args);
    assert.deepEqual([code, message.test(stderr)], [2, true], stderr);
  }
});
