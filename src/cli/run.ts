import { loadPolicy } from "../policy/policy.ts";
import { newToken, tokenHash } from "../policy/tokens.ts";
import { Agents } from "../proxy/agents.ts";
import type { Announcement } from "../proxy/exchange.ts";
import { runChild } from "../sandbox/child.ts";
import { agentVariables, isWithheld, withLogin } from "../sandbox/environment.ts";
import { readNoProxy } from "../sandbox/no_proxy.ts";
import { notice, shortened } from "./output.ts";
import { startProxy } from "./proxy.ts";
import type { Settings } from "./settings.ts";

const MAX_DENIALS_SHOWN = 5;

export default async function run(
  options: Settings & { policy: string; noProxy?: string },
  command: string[],
): Promise<number> {
  const direct = readNoProxy(options.noProxy);
  // Taken before the proxy changes our own environment.
  const inherited = Object.entries(Deno.env.toObject()).filter(([name]) => !isWithheld(name));
  const token = newToken();
  const policy = { ...loadPolicy(options.policy), tokens: [tokenHash(token)] };
  const summary = new Summary();
  const proxy = await startProxy(options, new Agents([policy], false), { host: "127.0.0.1", port: 0 }, summary.count);
  const folder = Deno.makeTempDirSync({ prefix: "crabtrap-run-" });
  let code: number;
  try {
    const url = withLogin(new URL(`http://127.0.0.1:${proxy.port}`), policy.agent, token);
    code = await runChild(command, {
      ...Object.fromEntries(inherited),
      ...agentVariables(url, proxy.authority.certPem, folder, direct),
    });
  } finally {
    await proxy.stop(0);
    Deno.removeSync(folder, { recursive: true });
  }
  notice(summary.toString());
  return code;
}

class Summary {
  #allowed = 0;
  #denied = 0;
  #denials = new Set<string>();

  count = ({ decision, method, url, reason }: Announcement): void => {
    if (decision === "allow") return void this.#allowed++;
    this.#denied++;
    if (this.#denials.size < MAX_DENIALS_SHOWN) {
      this.#denials.add(`  denied ${method} ${shortened(url, 120)}: ${shortened(reason.replaceAll("\n", " "), 300)}`);
    }
  };

  toString(): string {
    return [
      `crabtrap: ${this.#allowed} allowed, ${this.#denied} denied. See them with: crabtrap audit`,
      ...this.#denials,
    ].join("\n");
  }
}
