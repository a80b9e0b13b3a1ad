/** Starts the command of a `run`, in its sandbox or without one. */
import { Buffer } from "node:buffer";
import { isIPv6, type ListenOptions } from "node:net";
import { dirname, join } from "node:path";
import { variablesHolding } from "../credentials/vault.ts";
import { socketFolder } from "../db/location.ts";
import { UserError } from "../errors.ts";
import { isLoopback, knownAddresses } from "../policy/addresses.ts";
import type { Policy } from "../policy/policy.ts";
import { newToken, tokenHash } from "../policy/tokens.ts";
import { readAuthority } from "../request/url.ts";
import { whyNoIsolation } from "../sandbox/bubblewrap.ts";
import { runChild } from "../sandbox/child.ts";
import { agentVariables, isWithheld, withLogin } from "../sandbox/environment.ts";
import { BRIDGE_PORT, PROXY_SOCKET } from "../sandbox/link.ts";
import { readNoProxy } from "../sandbox/no_proxy.ts";
import { runIsolated } from "../sandbox/outside.ts";
import type { RunningProxy } from "./proxy.ts";
import type { Settings } from "./settings.ts";

export type LaunchOptions = Settings & { noProxy?: string; isolate: boolean; publish?: string[] };

export interface Launch extends AsyncDisposable {
  /** Where the proxy must listen. */
  listen: ListenOptions;
  /** A policy as this run enforces it, at the start and after each reload: with the command's login. */
  enforced(policy: Policy): Policy;
  /** Returns the command's exit code. */
  run(proxy: RunningProxy): Promise<number>;
}

type Notice = (text: string) => void;

/** Does all that needs no proxy. */
export function prepareLaunch(
  command: string[],
  policy: Policy,
  options: LaunchOptions,
  notice: Notice,
): Promise<Launch> {
  const direct = readNoProxy(options.noProxy);
  const published = [...new Set(options.publish?.map(readPort))];
  const token = newToken();
  const revealing = variablesHolding(policy.secrets);
  const inherited = Object.fromEntries(
    Object.entries(Deno.env.toObject()).filter(([name]) => !isWithheld(name) && !revealing.includes(name)),
  );
  const isolated = options.isolate && canIsolate(policy, notice);
  if (isolated) checkDirect(direct, notice);

  const cleanup = new AsyncDisposableStack();
  const temporary = (options: Deno.MakeTempOptions): string =>
    cleanup.adopt(Deno.makeTempDirSync(options), (path) => Deno.removeSync(path, { recursive: true }));
  const trustFolder = temporary({ prefix: "crabtrap-run-" });
  // In a hidden folder, so that one sandbox cannot see another's.
  const linkFolder = isolated ? temporary({ dir: socketFolder(options.home) }) : undefined;
  return Promise.resolve({
    listen: linkFolder ? { path: join(linkFolder, PROXY_SOCKET) } : { host: "127.0.0.1", port: 0 },
    enforced: (policy) => ({ ...policy, tokens: [tokenHash(token)] }),
    run(proxy) {
      const url = linkFolder
        ? `http://127.0.0.1:${BRIDGE_PORT}`
        : withLogin(new URL(`http://127.0.0.1:${proxy.port}`), policy.agent, token);
      const env = {
        ...inherited,
        ...agentVariables(url, proxy.authority.certPem, trustFolder, direct, inherited),
        ...proxy.placeholders(proxy.server.services.agents.policies[0]),
      };
      if (!linkFolder) return runChild(command, env);
      const login = `Basic ${Buffer.from(`${policy.agent}:${token}`).toString("base64")}`;
      return runIsolated(
        { command, env, login, private: policy.private.map(({ text }) => text) },
        {
          hidden: [options.home, dirname(linkFolder), ...options.caKey ? [options.caKey] : []],
          readOnly: [...policy.files, trustFolder],
        },
        linkFolder,
        published,
      );
    },
    [Symbol.asyncDispose]: () => cleanup.disposeAsync(),
  });
}

function canIsolate({ file, secrets }: Policy, notice: Notice): boolean {
  const why = whyNoIsolation();
  if (!why) return true;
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
