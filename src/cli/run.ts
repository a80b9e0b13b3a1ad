import { takeOrders } from "../app/control.ts";
import { outliveErrors } from "../app/faults.ts";
import { shrinkWhenIdle } from "../app/idle.ts";
import { type LaunchOptions, prepareLaunch } from "../app/launch.ts";
import { watchMemory } from "../app/pressure.ts";
import { startProxy } from "../app/proxy.ts";
import { signInPorts, signInVariables } from "../app/sign_in.ts";
import { UserError } from "../errors.ts";
import { loadPolicy } from "../policy/policy.ts";
import { withGitLogin } from "../presets/git_login.ts";
import { notice } from "./output.ts";
import { UNDER_RUN } from "./reload.ts";
import { RunSummary } from "./run_summary.ts";
import { RunTerminal } from "./run_terminal.ts";

type Options = LaunchOptions & { policy?: string; task?: string };

export default async function run(options: Options, command: string[]): Promise<number> {
  if (options.policy) return await runUnder(options.policy, options, command);
  const { ownPolicy } = await import("../presets/own_policy.ts");
  const { file, drafted } = await ownPolicy(options.home, command);
  if (!drafted) return await runUnder(file, options, command);
  notice(`crabtrap: wrote a policy for this command in this folder. It denies all else.\n${file}`);
  notice(drafted.trimEnd().replace(/^/gm, "  "));
  return await runUnder(file, options, command).catch((error) => {
    if (!(error instanceof UserError) || !Deno.readTextFileSync(file).endsWith(drafted)) throw error;
    Deno.removeSync(file);
    notice("crabtrap: the command did not start, so that policy is not kept.");
    throw error;
  });
}

async function runUnder(file: string, options: Options, command: string[]): Promise<number> {
  const first = loadPolicy(file);
  let started = false;
  const terminal = new RunTerminal();
  await using cleanup = new AsyncDisposableStack();
  const publish = [...options.publish ?? [], ...signInPorts(first, options.home)];
  const launch = cleanup.use(await prepareLaunch(command, first, { ...options, publish }, notice));
  const summary = new RunSummary(terminal.nudge);
  const proxy = await startProxy(options, {
    loadPolicies: async (load) => (started ? await load([file]) : [first]).map(launch.enforced),
    listen: launch.listen,
    notice: terminal.tell,
    job: { task: options.task },
    sinks: [summary.count],
  });
  started = true;
  outliveErrors(proxy.server.services.warn);
  shrinkWhenIdle();
  watchMemory(proxy.server.services.warn);
  await proxy.startAlerts();
  cleanup.defer(() => proxy.stop(0));
  cleanup.use(takeOrders(options.home, proxy));

  const [enforced] = proxy.server.services.agents.policies;
  const code = await terminal.lend(() =>
    launch.run(
      proxy,
      (variables) => ({
        ...withGitLogin(variables, enforced, launch.isolated),
        ...signInVariables(first),
        [UNDER_RUN]: "1",
      }),
    )
  );
  await cleanup.disposeAsync();
  notice(summary.text(proxy.job));
  return code;
}
