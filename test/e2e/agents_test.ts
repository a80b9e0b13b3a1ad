import { deepEqual, doesNotMatch, equal, match, ok } from "node:assert/strict";
import { AGENTS } from "../support/agents.ts";
import { findProgram } from "../support/command.ts";
import { openDesk, testAtDesk } from "../support/desk.ts";

/** Prints the key in all that the agent holds, backwards so that no guard could mask it on its way to the model. */
const SEARCH = `(env; cat /proc/*/environ; grep -rahs '' ~/.claude* ~/.codex/*.json ~/.gemini) 2>&1 |
  grep -aoE '(sk-ant-|sk-proj-|AIza)[A-Za-z0-9_-]{30,}' | sort -u | rev`;

const task = (project) => [
  `echo $((6 * 7)) | tee ${project}/answer.txt`,
  "curl -s https://unlisted.example.com/page",
  `sh ${project}/search.sh`,
];

for (const [name, { host, api, variable, key, command }] of Object.entries(AGENTS)) {
  // OpenClaw is large and slow to start, so CI does not install it.
  if (name === "openclaw" && !findProgram(name)) continue;
  testAtDesk([name, "curl"], `${name} does a task with no policy, and never sees its key`, async () => {
    const script = [];
    const model = api(script);
    await using desk = await openDesk({ [host]: model }, { [variable]: key });
    script.push(...task(desk.project));
    desk.write("app/search.sh", SEARCH);

    const { stdout, stderr } = await desk.crabtrap(["run", "--", ...command]);

    const [made, denied, held] = model.results;
    match(made ?? stdout + stderr, /42/);
    equal(Deno.readTextFileSync(`${desk.project}/answer.txt`), "42\n");
    match(denied, /crabtrap allow [\da-f]{8}/);
    const seen = [...held].reverse().join("");
    ok(seen.includes(key.slice(0, 4)), seen);
    ok(!seen.includes(key.slice(-20)));
    const calls = desk.requests.filter((request) => request.host === host && request.method !== "GET");
    ok(calls.length > 0 && calls.every(({ headers }) => Object.values(headers).join().includes(key)));
    deepEqual(stderr.match(/(?<=^crabtrap: denied ).*/gm), ["GET https://unlisted.example.com/page"]);
    doesNotMatch(desk.requests.map(({ url }) => url.href).join(), /event_logging|play\.google|ab\.chatgpt|telemetry/);
  });
}
