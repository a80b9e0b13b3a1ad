import * as fc from "fast-check";
import assert from "node:assert/strict";
import { testWithPython } from "../clients/through_run.ts";
import { testWith } from "../support/command.ts";
import { decideText, policyOf } from "../support/policy.ts";
import { graphqlRequests, requests } from "./respellings.ts";
import { FRAMEWORKS, send, startGraphql } from "./servers.ts";

const seed = Number(Deno.env.get("CRABTRAP_TEST_SEED") ?? 1);
const numRuns = Number(Deno.env.get("CRABTRAP_TEST_RUNS") ?? 1000);

const HOST = { prefix: "http://a.test" };
const denying = (rule) => policyOf({ deny: [{ ...HOST, ...rule }], allow: [HOST] });
const allowing = (rule) => policyOf({ allow: [{ ...HOST, ...rule }] });
const values = ({ value }) => [value ?? []].flat(Infinity);

/** Each policy, with what it must keep a server from understanding. */
const PROMISES = [
  ["a deny on DELETE", denying({ methods: ["DELETE"] }), ({ method }) => method === "DELETE"],
  ["an allow for GET and POST", allowing({ methods: ["GET", "POST"] }), ({ method }) => method === "DELETE"],
  ["a deny on the path", denying({ prefix: undefined, glob: "a.test/refunds" }), ({ route }) => route === "refunds"],
  ...["query", "form", "json"].flatMap((place) => [
    [
      `a deny on the ${place}`,
      denying({ when: { [place]: { do_it: "delete" } } }),
      (read) => values(read).includes("delete"),
    ],
    [
      `an allow on the ${place}`,
      allowing({ when: { [place]: { do_it: "read" } } }),
      (read) => values(read).includes("delete"),
    ],
  ]),
];

async function passes(policy, { method, target, headers, body }) {
  return (await decideText(policy, `${method} http://a.test${target}`, { headers, body })).decision === "allow";
}

const shown = ({ body, ...head }) =>
  JSON.stringify({ ...head, body: body.toString("latin1").replace(/(x\0?){100,}/, "…") });

const NEEDS = {
  Rails: [testWith, ["ruby"]],
  PHP: [testWith, ["php"]],
  Flask: [testWithPython, ["flask"]],
  Express: [testWith, []],
};

for (const [framework, [test, needed]] of Object.entries(NEEDS)) {
  test(
    needed,
    `no request that ${framework} reads as the denied action gets through`,
    async () => {
      await using server = await FRAMEWORKS[framework]();
      const counts = PROMISES.map(() => ({ forbidden: 0, passed: 0 }));
      const through = [];
      for (const request of await fc.sample(requests, { seed, numRuns })) {
        const read = await send(server.port, request);
        for (const [at, [name, policy, forbids]] of PROMISES.entries()) {
          const [forbidden, passed] = [Boolean(read && forbids(read)), await passes(policy, request)];
          if (forbidden && passed) through.push(`${name}: ${shown(request)}`);
          counts[at].forbidden += forbidden;
          counts[at].passed += passed;
        }
      }
      assert.deepEqual(through.sort((a, b) => a.length - b.length).slice(0, 8), []);
      // It could pass with a server that understands nothing, or with rules that deny everything.
      assert.ok(
        counts.every(({ forbidden, passed }, at) => forbidden > 20 && (passed > 0 || at === 2)),
        JSON.stringify(counts),
      );
    },
  );
}

Deno.test("no request that makes a GraphQL server resolve a denied field gets through", async () => {
  const resolved = [];
  await using server = await startGraphql((field) => resolved.push(field));
  const policies = [
    denying({ when: { graphql: { fields: ["secrets", "drop"] } } }),
    allowing({ when: { graphql: { operation: "query", fields: "viewer" } } }),
  ];
  const counts = { forbidden: 0, passed: 0 };
  for (const request of await fc.sample(graphqlRequests, { seed, numRuns: numRuns / 2 })) {
    await send(server.port, request).catch(() => {});
    const forbidden = resolved.splice(0).some((field) => field !== "viewer");
    counts.forbidden += forbidden;
    for (const policy of policies) {
      if (!await passes(policy, request)) continue;
      assert.ok(!forbidden, shown(request));
      counts.passed++;
    }
  }
  assert.ok(counts.forbidden > 20 && counts.passed > 20, JSON.stringify(counts));
});
