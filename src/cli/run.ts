import { type LaunchOptions, prepareLaunch } from "../app/launch.ts";
import { startProxy } from "../app/proxy.ts";
import { loadPolicy } from "../policy/policy.ts";
import { notice } from "./output.ts";
import { RunSummary } from "./run_summary.ts";

export default async function run(options: LaunchOptions & { policy: string }, command: string[]): Promise<number> {
  const policy = loadPolicy(options.policy);
  await using cleanup = new AsyncDisposableStack();
  const launch = cleanup.use(await prepareLaunch(command, policy, options, notice));
  const summary = new RunSummary();
  const proxy = await startProxy(options, {
    loadPolicies: () => [launch.enforced(policy)],
    listen: launch.listen,
    notice,
    sinks: [summary.count],
  });
  await proxy.startAlerts();
  cleanup.defer(() => proxy.stop(0));

  const code = await launch.run(proxy);
  await cleanup.disposeAsync();
  notice(summary.toString());
  return code;
}
