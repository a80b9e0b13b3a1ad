import assert from "node:assert/strict";
import { ids, logged, opening } from "../audit/records.ts";
import { COMMAND, crabtrap, jsonLines, start } from "../support/command.ts";
import { freePort } from "../support/ports.ts";
import { testOnBoth } from "../support/postgres.ts";

testOnBoth("audit lists what the filters choose, oldest first, and text stays text", async ({ env, ...location }) => {
  const audit = (...args) => crabtrap(["audit", ...args], { env });
  const json = async (...args) => jsonLines((await audit("--format", "json", ...args)).stdout);
  assert.deepEqual(await audit(), { code: 0, signal: null, stdout: "", stderr: "No request has been logged yet.\n" });

  const odd = opening({
    agent: "odd",
    method: "POST",
    url: "https://example.com/100%_\x1b[2J",
    decision: "deny",
    reason: '=1+1,"x"\n\x9b',
    body: "<script>\0",
  });
  const records = await logged(location, [odd, ...Array.from({ length: 2100 }, () => opening())]);

  assert.deepEqual(ids(await json()), ids(records));
  assert.deepEqual(ids(await json("--limit", "1500", "--since", "1h")), ids(records.slice(-1500)));
  for (const filter of [["--agent", "odd"], ["--method", "post"], ["--url", "M/100%_"], ["--decision", "deny"]]) {
    assert.deepEqual((await json(...filter)).map(({ body }) => body), [odd.body]);
  }
  const [{ body, body_partial }] = await json("--agent", "odd", "--no-bodies");
  assert.deepEqual([body, body_partial], [undefined, true]);
  assert.equal((await audit("--until", "1h")).stderr, "No logged request matches.\n");

  const lines = (await audit()).stdout.trimEnd().split("\n");
  assert.deepEqual(lines.map((line) => line.slice(-36)), ids(records.slice(-50)));
  for (const format of ["text", "json", "csv"]) {
    const { stdout } = await audit("--agent", "odd", "--format", format);
    assert.doesNotMatch(stdout.replaceAll("\n", ""), /\p{Cc}/u);
    assert(stdout.includes(format === "csv" ? String.raw`,"'=1+1,""x""\u000a\u009b",` : "=1+1"), stdout);
  }
});

testOnBoth("processes that start together on a new database all see every record", async ({ env, ...location }) => {
  const records = await logged(location, Array.from({ length: 100 }, () => opening()));
  const results = await Promise.all([1, 2, 3].map(() => crabtrap(["audit", "--format", "json"], { env })));
  for (const { code, stdout, stderr } of results) {
    assert.deepEqual([code, stderr], [0, ""]);
    assert.deepEqual(ids(jsonLines(stdout)), ids(records));
  }
}, { firstStart: true });

testOnBoth("--follow carries on when another follower is killed", async ({ env, ...location }) => {
  await using first = start([...COMMAND, "audit", "--follow"], { env });
  await first.printed(/Waiting for requests/);
  await using second = start([...COMMAND, "audit", "--follow", "--format", "json"], { env });
  const before = await logged(location, [opening()]);
  await Promise.all([first, second].map((follower) => follower.printed(RegExp(before[0].id), "stdout")));

  first.signal("SIGKILL");
  const after = await logged(location, [opening()]);

  await second.printed(RegExp(`${after[0].id}.*\n`), "stdout");
  assert.deepEqual(ids(jsonLines(second.output.stdout)), ids([...before, ...after]));
});

Deno.test("a bad filter or database gets one sentence, without the password, and exit code 2", async () => {
  const server = `127.0.0.1:${freePort()}`;
  const mistakes = [
    [["--since", "yesterday"], /^--since must be a time/],
    [["--database-url", `postgres://me:hunter2@${server}/audit`], /^Cannot use the database at 127.*REFUSED/],
    [["--database-url", `postgres://me:hunter2%zz@${server}/audit`], /^Cannot use the database at 127/],
    [["--database-url", `postgres://me:hunter2/#@${server}/audit`], /%2F/],
    [["--database-url", `mysql://me:hunter2@${server}/audit`], /must look like postgres:/],
  ];
  for (const [args, message] of mistakes) {
    const { code, stdout, stderr } = await crabtrap(["audit", ...args]);
    assert.deepEqual([code, stdout], [2, ""]);
    assert.match(stderr, message);
    assert.match(stderr, /^.*\.\n$/);
    assert.doesNotMatch(stderr, /hunter2/);
  }
});
