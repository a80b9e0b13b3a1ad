/** What a policy file may hold. */
import * as z from "zod";
import { budget, confine } from "./job.ts";
import { logins } from "./logins.ts";
import { list, optional, place, rate, word } from "./parts.ts";
import { allowRule, askRule, denyRule, limit } from "./rule.ts";
import { sandbox } from "./sandbox.ts";
import { secrets } from "./secrets.ts";
import { test } from "./test.ts";
import { use } from "./use.ts";

export const policySchema = z.strictObject({
  agent: optional(z.string().regex(/^[^:\p{Cc}]{1,100}$/u, "must be a short name without a colon"))
    .describe("The agent's name; by default, the file's."),
  use: list(use).describe("Presets and other policy files, whose rules are added to these."),
  mode: optional(word(["enforce", "observe"])).describe(
    "In observe mode, what no rule decides is forwarded unjudged.",
  ),
  instructions: optional(z.string().trim()).describe("What the judge reads, in plain language."),
  deny: list(denyRule).describe("Requests that are refused. Deny always wins."),
  ask: list(askRule).describe("Requests that are held until a person approves."),
  allow: list(allowRule).describe("Requests that are forwarded without the judge."),
  limit,
  judge_denials: optional(rate).describe(
    "How many requests the judge may deny, 20/hour by default. Past that it is not asked, and they are denied.",
  ),
  confine: list(confine).describe("Once a job has read this, it may reach only that."),
  budget: optional(budget).describe(
    "Past it, a job's calls to a model are denied. Batches, images and audio always are.",
  ),
  private: list(place).describe("Private hosts and ranges that may be reached at all."),
  passthrough: list(place).describe("Hosts whose tunnels are allowed and not read."),
  logins,
  tokens: list(
    z.string().toLowerCase().regex(
      /^sha256:[\da-f]{64}$/,
      "must hold hashes that `crabtrap token` printed, never tokens",
    ),
  )
    .describe("Hashes of the tokens that may act as this agent."),
  secrets: optional(secrets).describe("Variables for which the agent holds a placeholder, and the proxy the value."),
  sandbox: optional(sandbox).describe("What a command under `run` gets beside its working folder."),
  tests: list(test).describe("Requests with the decision that each must get, for `crabtrap check`."),
});

export type PolicyFile = z.output<typeof policySchema>;
export type PolicyTest = PolicyFile["tests"][number];
