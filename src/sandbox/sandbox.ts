/** Runs a command in a sandbox whose only way out is the proxy, and in which it finds no credential. */
import { Buffer } from "node:buffer";
import { join, relative, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { secretFiles } from "../credentials/vault.ts";
import { socketFolder } from "../db/location.ts";
import { UserError } from "../errors.ts";
import type { Policy } from "../policy/policy.ts";
import { Bubblewrap } from "./bubblewrap.ts";
import { onSignals } from "./child.ts";
import { setCodexSandbox } from "./codex.ts";
import { sandboxVariables } from "./environment.ts";
import { Home } from "./home.ts";
import { Layout } from "./layout.ts";
import { type BridgeResult, type Places, PROXY_SOCKET } from "./link.ts";
import { BridgeProcess } from "./outside.ts";
import { realPath } from "./paths.ts";
import { noSandbox, ownCode, Programs } from "./programs.ts";
import type { Given } from "./stand_ins.ts";
import { Surveyor } from "./survey.ts";
import { Sweep } from "./sweep.ts";
import { type Mount, View } from "./view.ts";
import { Workspace } from "./workspace.ts";

export interface SandboxOptions {
  /** crabtrap's home. */
  home: string;
  caCert?: string;
  caKey?: string;
  upstreamCa?: string;
  published: number[];
  notice(text: string): void;
}

export class Sandbox implements AsyncDisposable {
  /** The policy that the command was started under. */
  #running?: Policy;

  private constructor(
    private readonly command: string[],
    private readonly options: SandboxOptions,
    private readonly layout: Layout,
    private readonly bubblewrap: Bubblewrap,
    private readonly bridge: BridgeProcess,
    private readonly cleanup: AsyncDisposableStack,
  ) {}

  /** Does all that needs no proxy. The command starts at `run`. */
  static async open(command: string[], policy: Policy, options: SandboxOptions): Promise<Sandbox> {
    await using cleanup = new AsyncDisposableStack();
    const sockets = socketFolder(options.home);
    const hidden = [options.home, sockets, options.caKey, ...secretFiles(policy)].flatMap((path) =>
      path && realPath(path) || []
    );
    const workspace = new Workspace(policy.sandbox, new Home(hidden[0], policy.agent), hidden);
    if (workspace.warning) options.notice(`crabtrap: ${workspace.warning}`);
    const programs = new Programs(workspace.writable);
    // In a hidden folder, so that one sandbox cannot see another's.
    const link = cleanup.adopt(
      Deno.makeTempDirSync({ dir: sockets }),
      (path) => Deno.removeSync(path, { recursive: true }),
    );
    const bubblewrap = new Bubblewrap(programs, link);
    const bridge = cleanup.use(new BridgeProcess(link));
    await bridge.start(bubblewrap.outer());
    for (const port of options.published) await bridge.publish(port);
    Deno.mkdirSync(join(link, "files"));
    const view = new View(join(link, "files"), hidden);
    const layout = new Layout(view, workspace, programs, new Surveyor(hidden[0], workspace.cwd, hidden));
    await layout.show(command[0]);
    return new Sandbox(command, options, layout, bubblewrap, bridge, cleanup.move());
  }

  /** Where the proxy must listen. */
  get proxySocket(): string {
    return join(this.bridge.link, PROXY_SOCKET);
  }

  /** The files that show placeholders if they hold credentials. */
  get settingsFiles(): string[] {
    return this.layout.settingsFiles;
  }

  /** Returns the command's exit code. `token` is its login to the proxy. */
  async run(policy: Policy, token: string, caPem: string, given: Given, direct: string[]): Promise<number> {
    const { bridge, bubblewrap, layout, layout: { view, workspace, programs, protection } } = this;
    setCodexSandbox(workspace.home, policy, this.command);
    const keys = await layout.keys;
    if (keys.length > 0) this.options.notice(keysNotice(keys));
    const env = sandboxVariables(layout.protect(this.#trusted(policy), keys, caPem, given), direct);
    const checks = ["hidden", this.proxySocket, ...view.readOnlyPlaces.flatMap((at) => ["read-only", at])];
    const { nested = false } = policy.sandbox;
    const sweep = new Sweep(workspace, protection, layout.survey, layout.surveyor, programs);
    sweep.giveBack();
    const { ownConfig } = layout;
    await ownConfig?.update();
    const keeping = this.#keepCovered(sweep);
    bridge.order({
      start: {
        launch: bubblewrap.inner(view, workspace.cwd, checks, this.command, nested),
        env,
        login: `Basic ${Buffer.from(`${policy.agent}:${token}`).toString("base64")}`,
        places: placesOf(policy),
        published: this.options.published,
        hostNetwork: Deno.readLinkSync("/proc/self/ns/net"),
        infoFile: bubblewrap.infoFile,
        links: ownConfig ? [view.seenFromInside(ownConfig.link)] : [],
        programs: { ip: programs.find("ip"), mount: programs.find("mount"), nsenter: programs.find("nsenter") },
      },
    });
    this.#running = policy;
    onSignals((signal) => bridge.order({ signal }));
    const result = await bridge.ended;
    keeping[Symbol.dispose]();
    const swept = await sweep.finish(nested);
    if (swept) this.options.notice(swept);
    await ownConfig?.finish();
    return this.#exitCode(result);
  }

  /** Follows a reloaded policy's hosts, ports and files. Its `sandbox` cannot change under a running command. */
  update(policy: Policy): void {
    if (!this.#running) return;
    const { protection } = this.layout;
    this.bridge.order({ places: placesOf(policy) });
    for (const path of this.#trusted(policy)) protection.fix(path);
    for (const path of secretFiles(policy)) protection.hide(realPath(path) ?? path);
    if (isDeepStrictEqual(policy.sandbox, this.#running.sandbox)) return;
    this.options.notice("crabtrap: the change to the policy's sandbox takes effect at the next run.");
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.cleanup.disposeAsync();
  }

  /** Follows what changes outside while the command runs. */
  #keepCovered(sweep: Sweep): Disposable {
    const { view, protection, masks, gitConfig, ownConfig, hostSockets, surveyor } = this.layout;
    const mount = (covers: Mount[]) => this.bridge.order({ covers: covers.map((cover) => view.seenFromInside(cover)) });
    const keeping = new DisposableStack();
    keeping.use(protection.keep({
      mount,
      hostSockets: () => hostSockets.list(),
      changed(path) {
        masks.changed(path);
        sweep.changed(path);
        if (path === ownConfig?.real) ownConfig.update().then(() => mount([ownConfig.link]));
      },
    }));
    keeping.use(masks.keep(surveyor, { mount, added: (path) => gitConfig.leaveOut([path]) }));
    return keeping;
  }

  /** The files that crabtrap itself reads. */
  #trusted(policy: Policy): string[] {
    const { caCert, caKey, upstreamCa } = this.options;
    return [...policy.files, ...secretFiles(policy), caCert, caKey, upstreamCa, ownCode()].flatMap((path) =>
      path ? resolve(path) : []
    );
  }

  #exitCode(result?: BridgeResult): number {
    if (result && "code" in result) return result.code;
    if (result && "missing" in result) throw new UserError(`Cannot run ${result.missing}: no such program.`);
    throw noSandbox(this.bubblewrap.whyNot() ?? result?.fault ?? "the sandbox ended unexpectedly");
  }
}

function keysNotice([first, ...others]: string[]): string {
  const more = others.length > 0 ? ` and ${others.length} more` : "";
  return `crabtrap: hid the private key ${JSON.stringify(relative(".", first))}${more}; sandbox.read shows a file.`;
}

function placesOf(policy: Policy): Places {
  const patterns = policy.rules.all.map(({ pattern }) => pattern);
  const named = [...patterns, ...policy.private, ...policy.passthrough]
    .flatMap(({ host, port }) => host && port ? [{ host, port }] : []);
  return {
    private: policy.private.map(({ text }) => text),
    passthrough: policy.passthrough.map(({ text }) => text),
    named: [...new Map(named.map((place) => [`${place.host} ${place.port}`, place])).values()],
  };
}
