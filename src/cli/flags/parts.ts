/** What the commands' flags are built from. */
import { type Command, Option } from "commander";

/** A command takes its settings and flags as one object, then its arguments. It may return an exit code. */
export type CommandModule = { default: (options: never, args: string[]) => Promise<number | void> };

/** Makes the action of a command, whose code is loaded only when it is called. */
export type Lazily = (load: () => Promise<CommandModule>) => (...given: unknown[]) => Promise<void>;

export const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];
export const format = (...formats: string[]): Option =>
  new Option("--format <format>", "how to print").choices(formats);
/** Commander would read a flag that begins with `no-` as the negation of another. */
export const noProxy = (): Option =>
  Object.assign(
    new Option("--no-proxy <hosts>", "hosts to reach directly, separated by commas; not needed in the sandbox"),
    {
      negate: false,
    },
  );
export const notes = (...lines: string[]): string => `\n${lines.join("\n")}`;
export const examples = (...lines: string[]): string => `\nExamples:\n${lines.map((line) => `  ${line}`).join("\n")}`;

export const choosing = (command: Command): Command =>
  command
    .option("--since <time>", "from this time: 90s, 30m, 12h, 3d, 2w or an ISO date, by default in UTC")
    .option("--until <time>", "before this time")
    .option("--agent <name>", "of this agent")
    .option("--job <id>", "of this job, or of the latest: last");
export const overTraffic = (command: Command): Command =>
  choosing(command).option("--from <file>", "read a traffic file in place of the audit log");
