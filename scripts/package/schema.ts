/** Prints the JSON Schema of a policy file, for editors. */
import { z } from "zod";
import { policySchema } from "../../src/policy/schema/policy.ts";

const schema = z.toJSONSchema(policySchema, {
  io: "input",
  target: "draft-7",
  override({ zodSchema, jsonSchema }) {
    // Zod describes what a preprocessing step gives, and a file holds what that step takes.
    if (jsonSchema.required && zodSchema instanceof z.ZodObject) {
      const { shape } = zodSchema;
      jsonSchema.required = jsonSchema.required.filter((key) => !shape[key].safeParse(undefined).success);
    }
    if (!(zodSchema instanceof z.ZodPipe) || jsonSchema.type !== "array") return;
    const { description, items, minItems } = jsonSchema;
    for (const key of Object.keys(jsonSchema)) delete jsonSchema[key];
    const empty = zodSchema.safeParse(null).success ? [{ type: "null" }] : [];
    Object.assign(jsonSchema, { description, anyOf: [{ type: "array", items, minItems }, items, ...empty] });
  },
});

console.log(JSON.stringify({ title: "crabtrap policy", ...schema }, null, 2));
