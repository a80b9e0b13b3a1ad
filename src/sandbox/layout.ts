/** Lays out all that an isolated command sees, in the order in which one thing overrules another. */
import { dirname, isAbsolute, join, resolve } from "node:path";
import { UserError } from "../errors.ts";
import { GIT_CONTROLS, gitFolders, type GitSetting, gitSettings } from "./git.ts";
import { SystemConfig } from "./git_config.ts";
import { untrackedKeys } from "./key_files.ts";
import { maskable, Masks } from "./masks.ts";
import { OwnConfig } from "./own_config.ts";
import { isWithin, lstatOf, realPath, statOf } from "./paths.ts";
import type { Programs } from "./programs.ts";
import { Protection } from "./protection.ts";
import type { Given } from "./stand_ins.ts";
import type { ProjectSurvey, Surveyor } from "./survey.ts";
import { HostSockets, stillOpen } from "./sockets.ts";
import { privateSettings, runtimeFolder, showSystem, SYSTEM_SETTINGS } from "./system.ts";
import { showTools } from "./tools.ts";
import { showTrust } from "./trust.ts";
import type { View } from "./view.ts";
import type { Workspace } from "./workspace.ts";

const TEMPORARY = /^(?:TMPDIR|TMP|TEMP)$/;
/** Where tools write. */
const WRITTEN_TO =
  /^(?:XDG_\w+_HOME|CARGO_HOME|GO(?:PATH|CACHE|MODCACHE)|DENO_DIR|GRADLE_USER_HOME|npm_config_cache|(?:PIP|UV)_CACHE_DIR)$/i;

export class Layout {
  readonly protection: Protection;
  readonly hostSockets: HostSockets;
  survey!: ProjectSurvey;
  /** The private keys to hide. git is asked about them while the proxy starts. */
  keys!: Promise<string[]>;
  masks!: Masks;
  gitConfig!: SystemConfig;
  ownConfig?: OwnConfig;
  #git: GitSetting[] = [];
  #privateSettings: string[] = [];
  #sockets: string[] = [];

  constructor(
    readonly view: View,
    readonly workspace: Workspace,
    readonly programs: Programs,
    readonly surveyor: Surveyor,
  ) {
    this.hostSockets = new HostSockets(() => surveyor.survey(workspace.folders("read", "write")).sockets);
    this.protection = new Protection(view, (socket) => workspace.lists(socket, "read", "write", "device"));
  }

  /** The files that may hold credentials, by their real paths. */
  get settingsFiles(): string[] {
    const configs = this.survey.gits.flatMap(gitFolders).map((folder) => join(folder, "config"));
    return maskable([...this.survey.settings, ...configs, ...SYSTEM_SETTINGS], this.view, this.workspace);
  }

  /** Shows the system, the home, the workspace and the tools, and looks through them. */
  async show(program: string): Promise<void> {
    const { view, workspace, programs, workspace: { home } } = this;
    const git = programs.find("git");
    const looking = Promise.all([privateSettings(programs), git ? gitSettings(git) : []]);
    showSystem(view, home.path);
    home.show(view);
    workspace.show(view);
    showTools(view, home, program);
    this.survey = this.surveyor.survey(workspace.folders("read", "write"));
    const keys = maskable(this.survey.keys, view, workspace).filter((key) =>
      !view.hidden.some((it) => isWithin(key, it))
    );
    this.keys = untrackedKeys(keys, workspace.cwd, git);
    [this.#privateSettings, this.#git] = await looking;
    const [unreachable] = this.survey.unreachable;
    if (unreachable) {
      throw new UserError(
        `Cannot protect ${JSON.stringify(unreachable)}: its path is too long, or not UTF-8. Rename it.`,
      );
    }
    const known = this.hostSockets.list();
    this.#sockets = [...known, ...await stillOpen(this.survey.sockets, known)];
  }

  /** Covers what must not be read or changed, and returns the variables that fit what is left. */
  protect(trusted: string[], keys: string[], caPem: string, given: Given): Record<string, string> {
    const { view, workspace, protection, survey, workspace: { home } } = this;
    for (const path of trusted) protection.fix(path);
    for (const path of view.hidden) protection.hide(path);
    for (const path of [...survey.locked, ...this.#privateSettings]) {
      if (!workspace.lists(path, "read", "write")) view.hide(path);
    }
    showTrust(view, caPem);
    const settingsFiles = this.settingsFiles;
    // A folder's cover goes first, since it would overrule the covers of the files in it.
    for (const path of [...survey.autoRun, ...this.#gitControls()].sort((a, b) => a.length - b.length)) {
      if (!workspace.lists(realPath(path)!, "write")) protection.readOnly(path);
    }
    this.masks = new Masks(protection, workspace, given, settingsFiles);
    for (const path of keys) protection.hide(path);
    protection.hideSockets(this.#sockets);
    home.copyRegistries();
    home.clearMountPoints(view);
    this.ownConfig = OwnConfig.of(view, workspace, this.programs, given);
    this.gitConfig = new SystemConfig(view, workspace, this.#git, this.ownConfig && workspace.repository!.data);
    this.gitConfig.leaveOut([...protection.identities.keys()]);

    const variables = Object.entries(given.variables).filter(([name, value]) => this.#holdsInside(name, value));
    return {
      ...Object.fromEntries(variables),
      HOME: home.written,
      XDG_RUNTIME_DIR: runtimeFolder(),
      GIT_CONFIG_SYSTEM: this.gitConfig.place,
    };
  }

  #gitControls(): string[] {
    const { view, survey: { gits }, workspace: { cwd, repository } } = this;
    const controls = [...new Set(gits.flatMap(gitFolders))].filter((folder) => view.isWritable(folder)).flatMap(
      (folder) => {
        const [config, hooks] = [join(folder, "config"), join(folder, "hooks")];
        if (lstatOf(config) && !lstatOf(hooks) && statOf(folder)!.uid === Deno.uid()) Deno.mkdirSync(hooks);
        view.pin(config);
        return GIT_CONTROLS.map((name) => join(folder, name)).filter((path) => lstatOf(path));
      },
    );
    const top = repository?.top ?? cwd;
    const named = this.#git.flatMap(({ file, key, value }) => {
      if (key === "core.hookspath") return resolve(top, value);
      return /^include(?:if\..*)?\.path$/.test(key) ? resolve(top, dirname(file), value) : [];
    }).filter((path) => !isWithin(cwd, path));
    for (const path of named) view.pin(path);
    return [...gits.filter((path) => !lstatOf(path)!.isDirectory()), ...controls, ...named];
  }

  /** A variable that names what is out of reach does more harm than a tool's default. */
  #holdsInside(name: string, value: string): boolean {
    const { view, workspace } = this;
    if (!isAbsolute(value)) return name !== "GIT_CONFIG_NOSYSTEM";
    if (statOf(value)?.isSocket()) return workspace.lists(realPath(value)!, "read", "write");
    if (!WRITTEN_TO.test(name) && !TEMPORARY.test(name)) return true;
    const holder = view.holderOf(workspace.home.placeOf(value));
    // Tools make their own folders, but expect the temporary one to be there.
    if (holder?.source === workspace.home.kept) return !TEMPORARY.test(name);
    return holder?.kind === "write" || holder?.at === resolve(value) && holder.kind === "scratch";
  }
}
