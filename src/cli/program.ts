/** Reads the command line, and runs the command. */
import { Command, CommanderError } from "commander";
import process from "node:process";
import config from "../../deno.json" with { type: "json" };
import { withDefaults } from "../app/settings.ts";
import { UserError } from "../errors.ts";
import { trustRoots } from "../upstream/trust.ts";
import { addAgentCommands } from "./flags/agents.ts";
import { addHistoryCommands } from "./flags/history.ts";
import { type Lazily, repeated } from "./flags/parts.ts";
import { addPeopleCommands } from "./flags/people.ts";
import { addPolicyCommands } from "./flags/policies.ts";
import { notice } from "./output.ts";
import { settingOptions } from "./settings.ts";

export async function main(args: string[]): Promise<number> {
  let exitCode = 0;
  const program = describeProgram((load) => async (...given) => {
    const command = given.at(-1) as Command;
    const options = withDefaults(command.optsWithGlobals());
    trustRoots(options.upstreamCa);
    const { default: run } = await load();
    exitCode = await run(options as never, command.args) ?? 0;
  });
  // A reader such as `head` may leave early, which is no failure.
  process.stdout.on("error", () => Deno.exit(0));
  try {
    await program.parseAsync(args, { from: "user" });
    return exitCode;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
    notice(error instanceof UserError ? error.message : Deno.inspect(error));
    return 2;
  }
}

function describeProgram(lazily: Lazily): Command {
  const program = new Command("crabtrap")
    .description("A proxy that decides and logs every HTTP request of an AI agent.")
    .version(config.version)
    .configureHelp({ showGlobalOptions: true })
    .exitOverride();
  for (const option of settingOptions()) program.addOption(option);
  addAgentCommands(program, lazily);
  addPolicyCommands(program, lazily);
  addHistoryCommands(program, lazily);
  addPeopleCommands(program, lazily);
  refuseRepeats(program);
  return program;
}

/** Commander keeps the last value of a flag, and would drop the others without a word. */
function refuseRepeats(command: Command): void {
  for (const option of command.options.filter(({ required, parseArg }) => required && parseArg !== repeated)) {
    let given = false;
    command.on(`option:${option.name()}`, () => {
      if (given) throw new UserError(`${option.long} is given twice, and takes only one value here.`);
      given = true;
    });
  }
  command.commands.forEach(refuseRepeats);
}
