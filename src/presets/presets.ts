/** The presets that ship in the binary. Each is a policy file beside this one, whose first line says what it is for. */
import { z } from "zod";
import { registries } from "./parameters.ts";
import { filled, type Variables } from "./template.ts";
import npm from "./yaml/npm.yaml" with { type: "text" };

export interface Preset {
  template: string;
  /** From what a policy gives it to the values of its template's `$variables`. */
  takes: z.ZodType<Variables>;
  /** What it is shown and tested with, where nothing is given. */
  example?: object;
}

const registry = (template: string): Preset => ({
  template,
  takes: z.strictObject({ hosts: registries }),
  example: { hosts: ["registry.example.com"] },
});

export const PRESETS: Record<string, Preset> = {
  npm: registry(npm),
};

/** The policy that a preset stands for. */
export function presetText(name: string, variables: Variables): string {
  return filled(PRESETS[name].template, variables);
}
