/** What the tools on the PATH need, wherever they are installed. */
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import type { Home } from "./home.ts";
import {
  foldersAbove,
  isProgram,
  isWithin,
  linksIn,
  lstatOf,
  namesIn,
  pathFolders,
  pathsIn,
  realPath,
  textOf,
} from "./paths.ts";
import type { View } from "./view.ts";

/** Version managers, whose shims and links lead anywhere in their folder. */
const MANAGER =
  /^.*?\/(?:\.(?:nvm|fnm|volta|(?:py|rb|nod|go|j)env|rvm|asdf|rustup|ghcup|opam|elan|linuxbrew)|\.sdkman\/candidates|\.local\/share\/(?:mise|fnm|uv\/python))(?=\/|$)/;
/** A package's own folder, where a symlink on the PATH leads into one. */
const PACKAGE = /^.*?\/(?:node_modules|(?:\.local\/(?:share|lib|opt)|\.\w+\/lib)\/[^/]+)(?=\/)/;
/** A folder that holds one of these is one installation: a virtualenv, conda, a JDK, Go, Maven, Node. */
const INSTALLATION_MARKS = [
  "pyvenv.cfg",
  "conda-meta",
  "lib/jvm.cfg",
  "jre/lib/rt.jar",
  "pkg/tool",
  "bin/m2.conf",
  "include/node",
];
/** Where a manager keeps its installations, at most three folders down. */
const VERSIONS = ["versions", "installs", "envs", "node-versions", "tools/image"];
const LIBRARIES = ["lib", "lib64", "libexec"];
const ROOT_VARIABLES = ["RUSTUP_HOME", "PYENV_ROOT", "NVM_DIR", "ASDF_DATA_DIR", "JAVA_HOME", "GOROOT"];
const CREDENTIAL_FILE =
  /^(?:\.env(?:\..+)?|\.?(?:npmrc|yarnrc(?:\.yml)?|pypirc|netrc|condarc|git-credentials)|pip\.conf|\.?credentials(?:\.\w+)?|auth\.(?:json|toml))$/;

/** Call it once all that is writable is shown. */
export function showTools(view: View, home: Home, program: string): void {
  new Tools(view, home).show(program);
}

class Tools {
  #seen = new Set<string>();
  #installations = new Map<string, boolean>();

  constructor(readonly view: View, readonly home: Home) {}

  show(program: string): void {
    const folders = pathFolders().map((folder) => resolve(folder));
    for (const folder of folders) this.#programsIn(folder);
    if (program.includes("/")) this.#program(resolve(program));
    // `.venv/bin/python` is often called without being on the PATH.
    for (const name of [".venv", "venv"]) this.#programsIn(resolve(name, "bin"));
    for (const name of ROOT_VARIABLES) this.#add(Deno.env.get(name) ?? "");
    if (folders.some((folder) => lstatOf(join(folder, "rustup")))) this.#add(join(this.home.path, ".rustup"));
    const versions = [...this.#seen].flatMap((root) =>
      VERSIONS.flatMap((name) => installationsIn(join(root, name), 3))
    );
    for (const folder of new Set([...this.#seen, ...versions, ...folders.map(dirname)])) this.#hideCredentials(folder);
  }

  #programsIn(folder: string): void {
    const real = realPath(folder);
    if (!real || this.#seen.has(folder) || isWithin(real, "/usr") && !isWithin(real, "/usr/local")) return;
    this.#seen.add(folder);
    // An earlier command may have planted symlinks there, so they lead only into version managers and installations.
    const planted = this.view.isWritable(real) || foldersAbove(folder).some((above) => this.view.isWritable(above));
    const needed = planted ? [] : [folder, ...this.#installationOf(folder)];
    for (const path of needed) this.#add(path);
    // Most links lead into what is shown by now, and need no closer look.
    const isShown = (path?: string): boolean => !path || needed.some((shown) => isWithin(path, shown));
    const leadsOut = (link: string): boolean =>
      !isShown(resolve(real, Deno.readLinkSync(link))) || !isShown(realPath(link));
    for (const link of linksIn(folder).filter(leadsOut)) this.#program(link, planted);
  }

  #program(path: string, planted: boolean = this.view.isWritable(path)): void {
    if (!isProgram(path)) return;
    const real = realPath(path)!;
    const target = lstatOf(path)!.isSymbolicLink() ? resolve(dirname(path), Deno.readLinkSync(path)) : real;
    for (const step of new Set([path, target, real])) {
      if (this.view.shows(step) && !MANAGER.test(step) && !this.#isInstallation(dirname(dirname(step)))) continue;
      const folder = dirname(step);
      const whole = MANAGER.exec(step)?.[0] ?? (this.#isInstallation(dirname(folder)) ? dirname(folder) : undefined);
      if (planted && (!whole || !isWithin(realPath(step)!, realPath(whole)!))) continue;
      for (const needed of whole ? [whole] : [...PACKAGE.exec(step) ?? this.#installationOf(folder), step]) {
        this.#add(needed);
      }
      // A virtualenv's interpreter is a symlink to yet another installation.
      if (whole) this.#programsIn(folder);
    }
  }

  /** What the programs in a folder need beside themselves. */
  #installationOf(folder: string): string[] {
    const [manager] = MANAGER.exec(folder) ?? (basename(folder) === ".bin" ? PACKAGE.exec(folder) : null) ?? [];
    const prefix = dirname(folder);
    if (manager) return [manager];
    if (!/^(?:s?bin|condabin)$/.test(basename(folder))) return [];
    if (this.#isInstallation(prefix)) return [prefix];
    // In a checkout, or at the top of the home, those folders hold a person's own work.
    return prefix === this.home.path || lstatOf(join(prefix, ".git"))
      ? []
      : LIBRARIES.map((name) => join(prefix, name));
  }

  #isInstallation(prefix: string): boolean {
    return this.#installations.getOrInsertComputed(prefix, () => {
      const shared = isWithin(this.home.path, prefix) || basename(prefix) === ".local" || prefix.startsWith("/usr");
      return !shared && INSTALLATION_MARKS.some((mark) => lstatOf(join(prefix, mark))) &&
        !lstatOf(join(prefix, ".git"));
    });
  }

  #add(path: string): void {
    const real = isAbsolute(path) ? realPath(path) : undefined;
    if (!real || isWithin(this.home.path, real) || this.view.holderOf(real)?.at === real && !this.view.shows(real)) {
      return;
    }
    if (this.view.isWritable(real)) return;
    this.view.show(path, "read", this.home.placeOf(path));
    this.#seen.add(real);
  }

  #hideCredentials(installation: string): void {
    for (const folder of ["", "etc", "conf"].flatMap((name) => realPath(join(installation, name)) ?? [])) {
      if (this.view.isWritable(folder) || folder === "/etc") continue;
      for (const name of namesIn(folder)) {
        const path = join(folder, name);
        if (CREDENTIAL_FILE.test(name) && lstatOf(path)?.isFile()) this.view.hide(path);
        // Maven does not start with an empty file.
        if (name === "settings.xml" && textOf(path)?.replace(/<!--.*?-->/gs, "").includes("<password>")) {
          this.view.cover(path, this.view.newFile("<settings/>"));
        }
      }
    }
  }
}

function installationsIn(folder: string, depth: number): string[] {
  if (depth === 0) return [];
  return pathsIn(folder).flatMap((path) => lstatOf(join(path, "bin")) ? path : installationsIn(path, depth - 1));
}
