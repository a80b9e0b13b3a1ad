/** Starts the command of a `run`, in its sandbox or without one. */
import { isIPv6, type ListenOptions } from "node:net";
import { placeholderKey } from "../credentials/vault.ts";
import { causeOf, UserError } from "../errors.ts";
import { isLoopback, knownAddresses } from "../policy/addresses.ts";
import type { Policy } from "../policy/policy.ts";
import { newToken, tokenHash } from "../policy/tokens.ts";
import { readAuthority } from "../request/url.ts";
import { runChild } from "../sandbox/child.ts";
import { agentVariables, withLogin } from "../sandbox/environment.ts";
import { BRIDGE_PORT } from "../sandbox/link.ts";
import { readNoProxy } from "../sandbox/no_proxy.ts";
import { Sandbox } from "../sandbox/sandbox.ts";
import { FoundSecrets } from "../sandbox/secrets.ts";
import { StandIns } from "../sandbox/stand_ins.ts";
import type { RunningProxy } from "./proxy.ts";
import type { Settings } from "./settings.ts";

export type LaunchOptions = Settings & { noProxy?: string; isolate: boolean; publish?: string[] };

export interface Launch extends AsyncDisposable {
  /** Where the proxy must listen. */
  listen: ListenOptions;
  isolated: boolean;
  /** A policy as this run enforces it, at the start and after each reload: with the command's login. */
  enforced(policy: Policy): Policy;
  /** Returns the command's exit code. `adjust` may change the variables that it inherits, placeholders included. */
  run(proxy: RunningProxy, adjust?: (variables: Record<string, string>) => Record<string, string>): Promise<number>;
}

type Notice = (text: string) => void;

/** Does all that needs no proxy. */
export async function prepareLaunch(
  command: string[],
  policy: Policy,
  options: LaunchOptions,
  notice: Notice,
): Promise<Launch> {
  const direct = readNoProxy(options.noProxy);
  const published = [...new Set(options.publish?.map(readPort))];
  const token = newToken();
  const isolated = options.isolate && canIsolate(policy, notice);
  if (isolated) checkDirect(direct, notice);
  const sandbox = isolated ? await Sandbox.open(command, policy, { ...options, published, notice }) : undefined;
  const found = new FoundSecrets(sandbox?.settingsFiles ?? [], policy.sandbox);
  let written = policy;
  return {
    listen: sandbox ? { path: sandbox.proxySocket } : { host: "127.0.0.1", port: 0 },
    isolated,
    enforced(policy) {
      sandbox?.update(written = policy);
      return { ...found.addTo(policy), tokens: [tokenHash(token)] };
    },
    async run(proxy, adjust = (variables) => variables) {
      const { authority, server: { services } } = proxy;
      const [enforced] = services.agents.policies;
      const standIns = new StandIns(found, services.agents.vaultOf(enforced), placeholderKey(authority));
      const changes = standIns.describe(policy);
      if (changes) notice(`crabtrap: ${changes}`);
      // The policy is not read again, since the command must not choose when an edit to it comes into force.
      const reload = (): Promise<void> =>
        proxy.reload(() => [written]).then(
          () => standIns.update(services.agents.vaultOf(services.agents.policies[0])),
          (error) => services.warn(causeOf(error)),
        );
      let learnt = Promise.resolve();
      const learn = (files: string[]): Promise<void> => learnt = found.search(files) ? reload() : learnt;
      // Only now is it known which of the files' keys are copies of placeholders.
      await learn([]);
      const { masked, reveals } = standIns;
      const given = { variables: adjust(standIns.variables), masked, reveals, learn };
      if (sandbox) return sandbox.run(enforced, token, authority.certPem, given, direct);
      const url = withLogin(new URL(`http://127.0.0.1:${proxy.port}`), policy.agent, token);
      return runUnisolated(command, url, authority.certPem, direct, given.variables);
    },
    [Symbol.asyncDispose]: async () => await sandbox?.[Symbol.asyncDispose](),
  };
}

async function runUnisolated(
  command: string[],
  proxyUrl: string,
  caPem: string,
  direct: string[],
  inherited: Record<string, string>,
): Promise<number> {
  const folder = Deno.makeTempDirSync({ prefix: "crabtrap-run-" });
  try {
    return await runChild(command, { ...inherited, ...agentVariables(proxyUrl, caPem, folder, direct, inherited) });
  } finally {
    Deno.removeSync(folder, { recursive: true });
  }
}

/** On Linux a sandbox is always tried, and its failure ends the run. */
function canIsolate({ file, secrets }: Policy, notice: Notice): boolean {
  if (Deno.build.os === "linux") return true;
  const why = "that needs Linux. Use a container behind deploy/firewall.sh";
  if (secrets.length > 0) {
    throw new UserError(
      `${file} has secrets, which a command can read unless it is isolated, and ${why}. Or add --no-isolate.`,
    );
  }
  notice(`crabtrap: the command is not isolated and can go round the proxy: ${why}.`);
  return false;
}

/** A sandbox has no way round the proxy, so only its own servers can be reached directly. */
function checkDirect(direct: string[], notice: Notice): void {
  const outside = direct.find((entry) => {
    const host = isIPv6(entry) ? entry : readAuthority(entry.replace(/^\./, ""))?.host;
    return !host || !knownAddresses(host)?.every(isLoopback);
  });
  if (outside) {
    throw new UserError(
      `An isolated command cannot reach ${outside} directly. Allow it in the policy, or add --no-isolate.`,
    );
  }
  if (direct.length > 0) {
    notice("crabtrap: --no-proxy reaches only the command's own servers. List this machine's under private.");
  }
}

function readPort(text: string): number {
  const port = Number(text);
  if (/^\d+$/.test(text) && port > 0 && port <= 65535 && port !== BRIDGE_PORT) return port;
  throw new UserError(
    `--publish takes a port from 1 to 65535, other than the proxy's ${BRIDGE_PORT}; got ${JSON.stringify(text)}.`,
  );
}
