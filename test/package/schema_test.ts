import { Ajv } from "ajv";
import assert from "node:assert/strict";
import { join } from "node:path";
import { parse } from "yaml";
import schema from "../../docs/policy.schema.json" with { type: "json" };
import { ROOT, run } from "../support/command.ts";

const accepts = new Ajv({ allowUnionTypes: true }).compile(schema);

Deno.test("the JSON Schema is what `deno task schema` writes", async () => {
  const { stdout } = await run([Deno.execPath(), "run", "scripts/package/schema.ts"], { cwd: ROOT });

  assert.deepEqual(JSON.parse(stdout), schema);
});

Deno.test("the JSON Schema accepts the shipped policies", () => {
  const files = [...Deno.readDirSync(join(ROOT, "policies"))].filter(({ name }) => name.endsWith(".yaml"));

  assert.ok(files.length > 0);
  for (const { name } of files) {
    const policy = parse(Deno.readTextFileSync(join(ROOT, "policies", name)));
    assert.ok(accepts(policy), `${name}: ${JSON.stringify(accepts.errors)}`);
  }
});

Deno.test("the JSON Schema accepts an empty key, and one item for a list", () => {
  assert.ok(accepts({ deny: null, private: "localhost", allow: { prefix: "example.com", methods: "GET" } }));
});

Deno.test("the JSON Schema rejects an unknown key or word", () => {
  for (const policy of [{ alow: [] }, { allow: [{ prefx: "example.com" }] }, { mode: "watch" }]) {
    assert.ok(!accepts(policy), JSON.stringify(policy));
  }
});
