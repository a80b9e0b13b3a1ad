/** A policy's `sandbox`: what a command under `run` gets beside its working folder. */
import * as z from "zod";
import { list } from "./parts.ts";
import { secretHosts } from "./secrets.ts";

const path = z.string().regex(/^(?!~[^/])[^\0]+$/, "must be a path, in which only a leading ~/ is your home");
const variable = z.string().regex(/^[A-Za-z_]\w*$/, "must be the name of a variable, without its value");

export const sandbox = z.strictObject({
  read: list(path).describe("Files and folders that the command may read. ~ is your home."),
  write: list(path).describe("Files and folders that the command may change."),
  env: list(variable).describe("Variables that are passed on as they are."),
  keys: z.record(variable, secretHosts).optional().describe(
    "Variables that become placeholders for these hosts, if they are set.",
  ),
  nested: z.boolean().optional().describe(
    "Lets the command make a sandbox of its own, from which it can replace protected files.",
  ),
});

export type SandboxSettings = z.output<typeof sandbox>;
