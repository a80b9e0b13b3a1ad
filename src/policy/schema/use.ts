/** One entry of a policy's `use`: a file, or a preset with what it takes. */
import * as z from "zod";
import { PRESETS } from "../../presets/presets.ts";
import type { Variables } from "../../presets/template.ts";

export type Use = { file: string } | { preset: string; variables: Variables };

const FORM = 'needs entries such as "claude-code", "./org.yaml" or "npm: { hosts: [registry.example.com] }"';
const FILE = /\/|\.(?:ya?ml|json)$/i;

const entry = z.strictObject({
  file: z.string().optional(),
  ...Object.fromEntries(Object.entries(PRESETS).map(([name, { takes }]) => [name, takes.optional()])),
}).transform(({ file, ...presets }): Use => {
  if (file !== undefined) return { file };
  const [[preset, variables]] = Object.entries<Variables>(presets);
  return { preset, variables };
});

export const use = z.union([z.string().trim(), z.record(z.string(), z.unknown())], { error: FORM })
  .transform((written, context): Record<string, unknown> => {
    if (typeof written === "string" && FILE.test(written)) return { file: written };
    const [[name, given] = [], ...others] = typeof written === "string" ? [[written]] : Object.entries(written);
    if (!name || others.length > 0) context.addIssue({ code: "custom", message: FORM });
    else if (!Object.hasOwn(PRESETS, name)) {
      const message = `names ${JSON.stringify(name)}, which is no preset. A file is written as ./${name}.yaml, ` +
        `and the presets are ${Object.keys(PRESETS).join(", ")}`;
      context.addIssue({ code: "custom", message });
    }
    return { [name!]: given ?? {} };
  }).pipe(entry);
