/** The folders that the command is given: its working folder, the repository around that, and what the policy lists. */
import { dirname, join } from "node:path";
import { UserError } from "../errors.ts";
import type { SandboxSettings } from "../policy/schema/sandbox.ts";
import { type Repository, repositoryAround } from "./git.ts";
import type { Home } from "./home.ts";
import { isWithin, linksOnTheWay, realPath, statOf } from "./paths.ts";
import type { View } from "./view.ts";

/** Folders of the home that hold logins and no project. */
const LOGIN_FOLDERS =
  ".ssh .gnupg .aws .azure .kube .docker .password-store .config/gh .config/gcloud .local/share/keyrings"
    .split(" ");

export interface PathGrant {
  at: string;
  /** The real path. */
  source: string;
  kind: "read" | "write" | "device";
}

export class Workspace {
  readonly cwd = realPath(Deno.cwd())!;
  readonly repository?: Repository;
  #listed: PathGrant[];
  #grants: PathGrant[];

  constructor(settings: SandboxSettings, readonly home: Home, hidden: string[]) {
    const { cwd } = this;
    const listed = (["read", "write"] as const).flatMap((kind) =>
      settings[kind].flatMap((written): PathGrant[] => {
        const at = home.placeOf(written);
        const source = realPath(at);
        return source ? [{ at, source, kind: isWithin(source, "/dev") ? "device" : kind }] : [];
      })
    );
    const covering = hidden.find((path) => isWithin(cwd, path));
    if (covering) {
      throw new UserError(`The command cannot start in ${cwd}, since ${covering} is hidden from it. Start elsewhere.`);
    }
    const own = listed.some(({ source }) => source === cwd);
    if (
      isWithin(home.path, cwd) && !own && !listed.some(({ source, kind }) => kind === "write" && isWithin(cwd, source))
    ) {
      throw new UserError(
        `The command would get all of ${cwd}, and so your whole home. Start it in a project's folder, ` +
          `or add this line to the policy: sandbox: { write: ["${cwd === home.path ? "~" : cwd}"] }`,
      );
    }
    const logins = LOGIN_FOLDERS.flatMap((name) => realPath(join(home.path, name)) ?? [])
      .find((folder) => isWithin(cwd, folder) || isWithin(folder, cwd));
    if (logins && !listed.some(({ source }) => isWithin(cwd, source))) {
      throw new UserError(
        `The command would get the logins in ${logins}. Start it in a project's folder, ` +
          `or add this line to the policy: sandbox: { write: ["${cwd}"] }`,
      );
    }
    this.repository = repositoryAround(cwd, home.path);
    const { top, data } = this.repository ?? {};
    const grant = (path: string, kind: PathGrant["kind"]): PathGrant => ({ at: path, source: path, kind });
    this.#listed = listed;
    this.#grants = [
      ...top && top !== cwd ? [grant(top, "read")] : [],
      ...data && !isWithin(data, cwd) ? [grant(data, "write")] : [],
      ...own ? [] : [grant(cwd, "write")],
    ];
    for (const grant of listed) this.#refusePlanted(grant);
  }

  get writable(): string[] {
    return this.#sources("write");
  }

  /** The outermost folders, of those that it may change or of all. */
  folders(...kinds: PathGrant["kind"][]): string[] {
    const all = [...new Set(this.#sources(...kinds))].filter((path) => statOf(path)?.isDirectory());
    return all.filter((path) => !all.some((other) => other !== path && isWithin(path, other)));
  }

  /** Whether the policy names this very path, which is then shown as it is. */
  lists(path: string, ...kinds: PathGrant["kind"][]): boolean {
    return this.#listed.some(({ source, kind }) => source === path && kinds.includes(kind));
  }

  show(view: View): void {
    const outermostFirst = [...this.#grants, ...this.#listed].sort((a, b) => a.at.length - b.at.length);
    for (const grant of outermostFirst) {
      const { at, source, kind } = grant;
      const narrows = kind === "read" && this.#listed.includes(grant) && !this.lists(source, "write");
      if (narrows && view.isWritable(source)) view.pin(source), view.cover(source, source);
      else view.show(source, kind, view.shows(dirname(at)) ? source : at);
    }
  }

  /** Why the command will not be able to write in its folder, if root starts it in another user's. */
  get warning(): string | undefined {
    const { uid, mode } = statOf(this.cwd)!;
    if (Deno.uid() !== 0 || uid === 0 || mode & 0o002) return undefined;
    return `${this.cwd} belongs to another user, and root has no privileges in the sandbox, so the command cannot ` +
      `write there. Start it as that user: sudo -u '#${uid}' crabtrap run …`;
  }

  #sources(...kinds: PathGrant["kind"][]): string[] {
    return [...this.#grants, ...this.#listed].filter(({ kind }) => kinds.includes(kind)).map(({ source }) => source);
  }

  /** A command could point a symlink in its own folders at anything, for the next run to be given. */
  #refusePlanted({ at, source }: PathGrant): void {
    const isChangeable = (path: string): boolean =>
      this.writable.some((folder) => path !== folder && isWithin(path, folder));
    const link = linksOnTheWay(at).find(isChangeable);
    if (link && !this.#grants.some((grant) => isWithin(source, grant.source))) {
      throw new UserError(
        `The policy's sandbox lists ${at}, but the command could change the symlink ${link}. List ${source} in its place.`,
      );
    }
  }
}
