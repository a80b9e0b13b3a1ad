/** The system as the command sees it: read-only, with a few files of our own. */
import { hostname } from "node:os";
import { dirname, resolve } from "node:path";
import { pathsIn, realPath, statOf, textOf } from "./paths.ts";
import { itemsFrom, type Programs } from "./programs.ts";
import type { View } from "./view.ts";

const SYSTEM = `/usr /etc /opt /sys /bin /sbin /lib /lib32 /lib64 /libx32 /snap /nix /gnu /home/linuxbrew/.linuxbrew
  /run/current-system /run/opengl-driver /var/cache/fontconfig /var/lib/ca-certificates /var/lib/dpkg /var/lib/rpm
  /var/lib/apt/lists /var/lib/alternatives /var/lib/texmf`.split(/\s+/);
const SETTINGS = ["/etc", "/usr/local/etc"];
/** Everyone may read these, and yet they may hold a login. */
export const SYSTEM_SETTINGS = ["/etc/environment", "/etc/gitconfig", "/etc/npmrc", "/etc/pip.conf"];

/** Root gets another id: with 0, `tar` tries to change owners, and the sandboxes of Codex and Chromium refuse to start. */
export const insideId = (id: number | null): number => id || 1000;
export const runtimeFolder = (): string => `/run/user/${insideId(Deno.uid())}`;

export function showSystem(view: View, home: string): void {
  for (const at of ["/tmp", "/var/tmp", "/run", runtimeFolder()]) view.mount({ at, kind: "scratch" });
  view.mount({ at: "/var/run", kind: "link", source: "/run" });
  for (const path of SYSTEM) {
    const real = realPath(path);
    if (real) view.show(real, "read");
    if (real && real !== path) view.mount({ at: path, kind: "link", source: real });
  }
  const replace = (path: string, text: string): void => view.replace(path, view.newFile(text));
  replace("/etc/hosts", `127.0.0.1 localhost\n127.0.0.1 ${hostname()}\n::1 localhost ip6-localhost\n`);
  // Where the file is missing, resolvers ask this address too.
  replace("/etc/resolv.conf", "nameserver 127.0.0.1\n");
  replace("/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\nservices: files\nprotocols: files\n");
  // A login shell, in which Codex runs every command, resets the PATH, and the user's own profile is not there to mend it.
  replace("/etc/profile", `given_path=$PATH\n${textOf("/etc/profile")}\nPATH=$given_path:$PATH\nunset given_path\n`);

  // The user may come from a directory service, whose socket is out of reach.
  const [uid, gid] = [insideId(Deno.uid()), insideId(Deno.gid())];
  const accounts = entriesOf("/etc/passwd");
  const [name, , , , , , shell] = accounts.find(([, , id]) => id === `${Deno.uid()}`) ??
    [Deno.env.get("USER") ?? "user"];
  replace("/etc/passwd", withEntry(accounts, [name, "x", `${uid}`, `${gid}`, "", home, shell ?? "/bin/sh"]));
  const groups = entriesOf("/etc/group");
  const [group] = groups.find(([, , id]) => id === `${Deno.gid()}`) ?? [name];
  replace("/etc/group", withEntry(groups, [group, "x", `${gid}`, ""]));

  // Inside, root's files seem to belong to nobody, and ssh refuses to include such a file.
  for (const path of sshIncludes("/etc/ssh/ssh_config")) replace(path, textOf(path) ?? "");
}

/** The settings that we may read and not everyone may, such as `/etc/shadow` if we are root. */
export async function privateSettings(programs: Programs): Promise<string[]> {
  const folders = SETTINGS.flatMap((path) => realPath(path) ?? []);
  const tests = "! -type l ! -perm -004 -prune ( -readable -o -executable ) -print0".split(" ");
  return await itemsFrom(programs.need("find", "findutils"), [...folders, ...tests]);
}

const entriesOf = (path: string): string[][] => (textOf(path)?.match(/.+/g) ?? []).map((line) => line.split(":"));

function withEntry(entries: string[][], own: string[]): string {
  const others = entries.filter(([name, , id]) => name !== own[0] && id !== own[2]);
  return [own, ...others].map((entry) => `${entry.join(":")}\n`).join("");
}

function sshIncludes(file: string, found: Set<string> = new Set()): Set<string> {
  for (const [, patterns] of textOf(file)?.matchAll(/^\s*Include[\s=]+(.+)/gim) ?? []) {
    const paths = patterns.trim().split(/\s+/).map((word) => resolve("/etc/ssh", word.replaceAll('"', "")));
    for (const path of paths.flatMap((path) => /[*?]/.test(path) ? pathsIn(dirname(path)) : path)) {
      if (!found.has(path) && statOf(path)?.isFile()) sshIncludes(path, found.add(path));
    }
  }
  return found;
}
