import { causeOf, UserError } from "../errors.ts";

const PASSED_ON = ["SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP", "SIGUSR2"] as const;

/** Runs a command on our own standard streams, and returns its exit code as a shell would. */
export async function runChild([program, ...args]: string[], env: Record<string, string>): Promise<number> {
  let child: Deno.ChildProcess | undefined;
  for (const signal of PASSED_ON) {
    // A terminal sends these two to the child as well, and many programs take a second Ctrl-C to mean "now".
    const alreadySent = (signal === "SIGINT" || signal === "SIGQUIT") && Deno.stdin.isTerminal();
    Deno.addSignalListener(signal, () => alreadySent || child?.kill(signal));
  }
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
