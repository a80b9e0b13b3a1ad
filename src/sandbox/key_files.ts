/** Finds the project's private keys. Those that git tracks are fixtures, which the command could read from git anyway. */
import { createHash } from "node:crypto";
import { join, relative } from "node:path";
import { foldersAbove, isWithin, lstatOf, textExactlyAt } from "./paths.ts";
import { itemsFrom } from "./programs.ts";

/** Only these are opened, since reading every file would delay the start. Google names a key `PROJECT-ID.json`. */
export const KEY_FILE =
  /^id_(?:rsa|dsa|ecdsa|ed25519)|\.(?:pem|key|p8|p12|pfx|ppk)$|(?:[Aa]ccount|[Cc]redentials?|[Kk]ey|\bsa|-[\da-f]{10,12})\.json$/;
const PRIVATE_KEY = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY|^PuTTY-User-Key-File/;
/** PKCS #12 is encrypted, so only its name tells a store of keys from one of trusted roots. */
const KEY_STORE = /\/(?![^/]*trust)[^/]*\.(?:p12|pfx)$/i;
/** Packages ship keys for their own tests. */
const IN_PACKAGE = /(?:^|\/)(?:node_modules|site-packages|vendor\/bundle|pkg\/mod|registry\/src)\//;
/** Anyone may call a folder `vendor`. Composer and Go leave one of these in theirs. */
const VENDOR_FILES = ["autoload.php", "modules.txt"];
const MAX_FILE_BYTES = 1024 * 1024;

/** Of these files, by their real paths, those that hold a key which their repository does not have. */
export async function untrackedKeys(paths: string[], cwd: string, git?: string): Promise<string[]> {
  const keys = paths.filter((path) => !isInPackage(path, cwd)).flatMap((path) => {
    const text = textExactlyAt(path, MAX_FILE_BYTES);
    return text && (KEY_STORE.test(path) || PRIVATE_KEY.test(text)) ? { path, text } : [];
  });
  const byRepository = Map.groupBy(keys, ({ path }) => foldersAbove(path).find((it) => lstatOf(join(it, ".git"))));
  const untracked: string[] = [];
  for (const [top, group] of byRepository) {
    const tracked = new Set(git && top ? await trackedIds(git, top, group.map(({ path }) => path)) : []);
    // By content, since a command can put the name of a hidden file into the index for its next run.
    untracked.push(...group.filter(({ text }) => !idsOf(text).some((id) => tracked.has(id))).map(({ path }) => path));
  }
  return untracked;
}

function isInPackage(path: string, cwd: string): boolean {
  const vendors = foldersAbove(path).filter((folder) => folder.endsWith("/vendor") && isWithin(folder, cwd));
  return IN_PACKAGE.test(relative(cwd, path)) ||
    vendors.some((folder) => VENDOR_FILES.some((name) => lstatOf(join(folder, name))));
}

async function trackedIds(git: string, top: string, paths: string[]): Promise<string[]> {
  // The repository's config may name a program as its monitor.
  const options = ["-C", top, "--git-dir=.git", "--work-tree=.", "--literal-pathspecs", "-c", "core.fsmonitor="];
  const entries = await itemsFrom(git, [...options, "ls-files", "--stage", "-z", "--", ...paths]);
  return entries.map((entry) => entry.split(" ")[1]);
}

/** The ids that git may have given to a file's content. */
function idsOf(text: string): string[] {
  return [text, text.replaceAll("\r\n", "\n")].flatMap((blob) =>
    ["sha1", "sha256"].map((hash) => createHash(hash).update(`blob ${blob.length}\0${blob}`, "latin1").digest("hex"))
  );
}
