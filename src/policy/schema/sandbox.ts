/** A policy's `sandbox`: what a command under `run` gets beside its working folder. */
import { z } from "zod";
import { list } from "./parts.ts";

export const sandbox = z.strictObject({
  read: list(z.string()).describe("Files and folders that the command may read. ~ is your home."),
  write: list(z.string()).describe("Files and folders that the command may change."),
  env: list(z.string()).describe("Variables that are passed on as they are."),
});

export type SandboxSettings = z.output<typeof sandbox>;
