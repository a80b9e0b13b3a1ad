import { deepStrictEqual as deepEqual, match, strictEqual as equal, throws } from "node:assert";
import { Buffer } from "node:buffer";
import { gzipSync } from "node:zlib";
import { propose } from "../../src/decide/propose.ts";
import { FLUSH } from "../../src/request/git/commands.ts";
import { writtenRequest } from "../../src/request/view.ts";
import { CREDENTIALS } from "../support/credentials.ts";
import { commandsOf, packOf, PUSH_HEADERS } from "../support/git.ts";
import { decideText, policyOf, ruling } from "../support/policy.ts";

const REPOSITORY = "https://git.example.com/acme/app.git";
const PUSH = `${REPOSITORY}/git-receive-pack`;
const [A, B] = ["a", "b"].map((digit) => digit.repeat(40));
const MOVES = { create: [undefined, A], update: [A, A], force: [A, B], delete: [A, undefined] };

/** From lines such as "create heads/main". */
function push(lines, { options = undefined, files = [] } = {}) {
  const moves = lines.map((line) => line.split(" ")).map(([change, ref]) => [...MOVES[change], `refs/${ref}`]);
  const pack = moves.some(([, to]) => to) ? [packOf(files.map((file) => [3, Buffer.from(file)]))] : [];
  return { headers: PUSH_HEADERS, body: Buffer.concat([commandsOf(moves, { options }), ...pack]) };
}

const DOUBT = { headers: PUSH_HEADERS, body: "0009what?0000PACK" };

const CASES = [
  [{ refs: "refs/heads/agent/*" }, [
    [push(["create heads/agent/a/b", "update heads/agent/c"]), true, true],
    [push(["force heads/agent/a"]), false, true],
    [push(["delete heads/agent/a"]), false, true],
    [push(["create heads/agent/a", "update heads/main"]), false, true],
    [push(["create heads/Agent/a"]), false, true],
    [push(["create heads/agent/a"], { options: ["repo.private=false"] }), false, true],
    [push(["create heads/agent", "create tags/agent/a"]), false, false],
    [DOUBT, false, true],
  ]],
  [{ refs: "refs/heads/main", change: ["force", "delete"] }, [
    [push(["force heads/main"]), true, true],
    [push(["update heads/main", "force heads/other"]), false, false],
  ]],
  [{ options: "ci.*" }, [
    [push(["create heads/a"], { options: ["ci.skip"] }), true, true],
    [push(["create heads/a"]), true, false],
  ]],
];

for (const [git, pushes] of CASES) {
  Deno.test(`when git ${JSON.stringify(git)} needs every ref for an allow, and one for a deny`, async () => {
    const rule = { prefix: REPOSITORY, when: { git } };
    for (const [sent, allows, denies] of pushes) {
      const outcomes = await Promise.all(
        ["allow", "deny"].map((action) => ruling({ [action]: rule }, `POST ${PUSH}`, sent)),
      );
      deepEqual([outcomes[0] === "allow", outcomes[1] === "deny"], [allows, denies], sent.body.toString());
    }
  });
}

Deno.test("a deny on a ref covers every spelling of a push, and no fetch", async () => {
  const policy = { allow: { prefix: REPOSITORY }, deny: { prefix: REPOSITORY, when: { git: { refs: "*/main" } } } };
  const main = push(["update heads/main"]);
  for (const end of ["git-receive-pack/", "GIT-receive-pac%6b", "git-receive-pack;x", "elsewhere"]) {
    equal(await ruling(policy, `POST ${REPOSITORY}/${end}`, main), "deny");
  }
  equal(await ruling(policy, `POST ${PUSH}`, { body: main.body }), "deny");
  const headers = [...PUSH_HEADERS, ["Content-Encoding", "gzip"]];
  equal(await ruling(policy, `POST ${PUSH}`, { headers, body: gzipSync(main.body) }), "deny");
  equal(await ruling(policy, `${REPOSITORY}/info/refs?service=git-receive-pack`), "allow");
  equal(await ruling(policy, `POST ${REPOSITORY}/git-upload-pack`, { body: "0000" }), "allow");
});

Deno.test("a push is searched under any allow, and only leaks: allow sends a key or what cannot be read", async () => {
  const leaking = push(["create heads/a"], { files: [CREDENTIALS[0].value] });
  for (
    const [leaks, codes] of [["deny", ["leak", "unreadable"]], ["mask", ["leak", "unreadable"]], ["allow", [
      "rule",
      "rule",
    ]]]
  ) {
    const policy = policyOf({ allow: { prefix: REPOSITORY, leaks } });
    for (const [at, sent] of [leaking, DOUBT].entries()) {
      equal((await decideText(policy, `POST ${PUSH}`, sent)).code, codes[at]);
    }
  }
});

Deno.test("a plain text that is sent as a push fails a git allow, and is searched as any other", async () => {
  const policy = policyOf({ allow: { prefix: REPOSITORY } });
  for (const [body, code] of [["", "rule"], ["hello", "rule"], [CREDENTIALS[0].value, "leak"]]) {
    equal((await decideText(policy, `POST ${PUSH}`, { body })).code, code);
  }
  equal(await ruling({ allow: { exact: PUSH, when: { git: { refs: "*" } } } }, `POST ${PUSH}`), "fallback");
});

Deno.test("git's probe is sent only where a rule allows it, and is never put to a person or the judge", async () => {
  const rule = { exact: PUSH, when: { git: { refs: "refs/heads/a" } } };
  const judge = { decide: () => Promise.reject(new Error("asked")) };
  for (
    const [policy, code] of [[{ allow: rule }, "rule"], [{ ask: rule }, "probe"], [{ ask: { exact: PUSH } }, "probe"], [
      { instructions: "Any." },
      "probe",
    ]]
  ) {
    equal(
      (await decideText(policyOf(policy), `POST ${PUSH}`, { headers: PUSH_HEADERS, body: FLUSH, judge })).code,
      code,
    );
  }
});

Deno.test("the rule that is offered for a push names its refs", async () => {
  const offered = async ({ headers, body }) =>
    (await propose(writtenRequest("POST", PUSH, headers, body), policyOf({}))).change;
  deepEqual((await offered(push(["update heads/a"]))).allow[0].when, { git: { refs: ["refs/heads/a"] } });
  deepEqual((await offered(push(["force heads/a"]))).allow[0].when.git.change, ["force"]);
  equal(await offered(DOUBT), undefined);
});

Deno.test("a git condition that could never match, or would match too much, is refused", () => {
  const loading = (git) => () => policyOf({ deny: { prefix: REPOSITORY, when: { git } } });
  throws(loading({ refs: "main" }), ({ message }) => !match(message, /refs\/heads\/main/));
  for (const git of [{}, { refs: [] }, { refs: null }, { change: "rebase" }, { branch: "main" }]) throws(loading(git));
});
