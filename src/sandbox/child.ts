import { causeOf, UserError } from "../errors.ts";

export const PASSED_ON = ["SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP", "SIGUSR2"] as const;

/** Calls `passOn` for each signal that is meant for the command, and that the command has not got by itself. */
export function onSignals(passOn: (signal: Deno.Signal) => void): void {
  for (const signal of PASSED_ON) {
    // A terminal sends these two to the child as well, and many programs take a second Ctrl-C to mean "now".
    const alreadySent = (signal === "SIGINT" || signal === "SIGQUIT") && Deno.stdin.isTerminal();
    Deno.addSignalListener(signal, () => alreadySent || passOn(signal));
  }
}

/** Runs a command on our own standard streams, and returns its exit code as a shell would. */
export async function runChild([program, ...args]: string[], env: Record<string, string>): Promise<number> {
  let child: Deno.ChildProcess | undefined;
  onSignals((signal) => child?.kill(signal));
  try {
    child = new Deno.Command(program, { args, env, clearEnv: true, stdin: "inherit" }).spawn();
  } catch (error) {
    throw new UserError(
      `Cannot run ${program}: ${error instanceof Deno.errors.NotFound ? "no such program" : causeOf(error)}.`,
    );
  }
  const { code } = await child.status;
  child = undefined;
  return code;
}
