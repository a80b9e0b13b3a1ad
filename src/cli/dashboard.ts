import type { ProxyControl } from "../admin/backend.ts";
import { startDashboard } from "../app/admin.ts";
import { orderProxies } from "../app/control.ts";
import { outliveErrors } from "../app/faults.ts";
import type { Settings } from "../app/settings.ts";
import { notice } from "./output.ts";
import { throwFailures } from "./reload.ts";
import { nextStopSignal, readListenAddress } from "./serve.ts";

export default async function dashboard(options: Settings & { admin: string }): Promise<void> {
  const stopping = nextStopSignal();
  const listen = readListenAddress(options.admin, "--admin");
  await using admin = await startDashboard(options, listen, proxiesOf(options.home), notice);
  outliveErrors(notice);
  notice(`Dashboard: ${admin.link} (this link logs in once)`);
  await stopping;
}

/** The runs of this home stand in for a proxy of the dashboard's own. */
function proxiesOf(home: string): ProxyControl {
  return {
    async agents() {
      const running = (await orderProxies(home, {})).flatMap(({ agents }) => agents);
      return [...new Map(running.map((agent) => [agent.agent, agent])).values()];
    },
    state: () => Promise.resolve({ counts: new Map(), refusedLogins: new Map(), judgeDown: false, backlogBytes: 0 }),
    reload: async () => throwFailures(await orderProxies(home, { reload: true })),
  };
}
