/** The commands for jobs. */
import type { Command } from "commander";
import { examples, format, type Lazily } from "./parts.ts";

export function addJobCommands(program: Command, lazily: Lazily): void {
  const action = (name: keyof typeof import("../jobs.ts")) =>
    lazily(async () => ({ default: (await import("../jobs.ts"))[name] }));
  const jobs = program.command("jobs").description("list, make, stop and reset jobs");
  jobs.command("list", { isDefault: true }).description(
    "list the jobs, oldest first: open, confined, stopped, ended or expired",
  )
    .option("--agent <name>", "of this agent")
    .option("--limit <count>", "only the latest so many (default: 50)")
    .addOption(format("text", "json").default("text"))
    .action(action("list"));
  jobs.command("new").description("make a job for an agent behind serve, and print the token that logs in as it")
    .requiredOption("--agent <name>", "the agent")
    .option("--task <text>", "what the job is for, in up to 2,000 characters; the judge reads it")
    .option("--expires <time>", "how long the token lasts, such as 30m or 2h (default: 1d)")
    .addOption(format("text", "json").default("text"))
    .addHelpText("after", examples('crabtrap jobs new --agent triage --task "Label the new reports" --expires 2h'))
    .action(action("make"));
  jobs.command("stop").description("refuse all of a job's requests, and cut its streams").argument("<id>")
    .action(action("stop"));
  jobs.command("reset").description("lift a job's stop, its confinement and its counts").argument("<id>")
    .action(action("reset"));
}
