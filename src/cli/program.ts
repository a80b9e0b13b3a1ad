/** Reads the command line, and runs the command. */
import { Command, CommanderError } from "commander";
import config from "../../deno.json" with { type: "json" };
import { checkRuntime } from "../app/runtime.ts";
import { withDefaults } from "../app/settings.ts";
import { UserError } from "../errors.ts";
import { loadRoots, trustRoots } from "../upstream/trust.ts";
import { addAgentCommands } from "./flags/agents.ts";
import { addHistoryCommands } from "./flags/history.ts";
import { addJobCommands } from "./flags/jobs.ts";
import { type Lazily, repeated } from "./flags/parts.ts";
import { addPeopleCommands } from "./flags/people.ts";
import { addPolicyCommands } from "./flags/policies.ts";
import { arrangeHelp } from "./help.ts";
import { flushOutput, notice, printOrDrop, ReaderGone } from "./output.ts";
import { settingOptions } from "./settings.ts";

const PROXYING = ["serve", "run", "doctor"];

export async function main(args: string[]): Promise<number> {
  let exitCode = 0;
  const program = describeProgram((load) => async (...given) => {
    const command = given.at(-1) as Command;
    const options = withDefaults(command.optsWithGlobals());
    trustRoots(options.upstreamCa);
    if (PROXYING.includes(command.name())) {
      loadRoots();
      await checkRuntime();
    }
    const { default: run } = await load();
    exitCode = await run(options as never, command.args) ?? 0;
  });
  try {
    await program.parseAsync(args, { from: "user" });
    return exitCode;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
    if (error instanceof ReaderGone) return 0;
    notice(error instanceof UserError ? error.message : Deno.inspect(error));
    return 2;
  } finally {
    await flushOutput();
  }
}

function describeProgram(lazily: Lazily): Command {
  const program = new Command("crabtrap")
    .description("A proxy that decides and logs every HTTP request of an AI agent.")
    .version(config.version)
    .configureOutput({
      writeOut: (text) => printOrDrop(text.replace(/\n$/, "")),
      writeErr: (text) => notice(text.replace(/\n$/, "")),
    })
    .exitOverride();
  for (const option of settingOptions()) program.addOption(option);
  addAgentCommands(program, lazily);
  addPolicyCommands(program, lazily);
  addHistoryCommands(program, lazily);
  addJobCommands(program, lazily);
  addPeopleCommands(program, lazily);
  refuseRepeats(program);
  arrangeHelp(program);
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
