/** Real git, with none of the developer's settings, and pushes as bytes. */
import { Buffer } from "node:buffer";
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { deflateSync } from "node:zlib";
import { FLUSH, pktLine } from "../../src/request/git/commands.ts";
import { tempFolder } from "./command.ts";

export const GIT_ENV = {
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_TERMINAL_PROMPT: "0",
  GIT_AUTHOR_NAME: "Agent",
  GIT_AUTHOR_EMAIL: "agent@example.com",
  GIT_COMMITTER_NAME: "Agent",
  GIT_COMMITTER_EMAIL: "agent@example.com",
};

export const PUSH_HEADERS = [["Content-Type", "application/x-git-receive-pack-request"]];

/** A repository that is deleted with its scope. */
export function newRepository(format = "sha1") {
  const folder = tempFolder();
  const env = { PATH: Deno.env.get("PATH"), ...GIT_ENV };
  const bytes = (args, input = "") =>
    execFileSync("git", args, { cwd: folder.path, env, input, maxBuffer: Infinity, stdio: "pipe" });
  const git = (...args) => bytes(args).toString().trim();
  git("init", "-b", "main", `--object-format=${format}`);
  return {
    ...folder,
    git,
    /** Commits these files, and returns the commit's id. */
    commit(message, files = {}) {
      for (const [name, content] of Object.entries(files)) folder.write(name, content);
      git("add", "-A");
      git("commit", "--allow-empty", "-m", message);
      return git("rev-parse", "HEAD");
    },
    /** What git would send for `moves`, each `[from, to, ref]`, to a server that has `known`. */
    push(moves, { known = moves.map(([from]) => from), flags = ["--delta-base-offset"], options = undefined } = {}) {
      const revisions = [...moves.map(([, to]) => to), ...known.map((id) => id && `^${id}`)].filter(Boolean);
      const pack = moves.some(([, to]) => to)
        ? bytes(["pack-objects", "--revs", "--stdout", "-q", ...flags], `${revisions.join("\n")}\n`)
        : Buffer.alloc(0);
      return Buffer.concat([commandsOf(moves, { format, options }), pack]);
    },
  };
}

export function commandsOf(moves, { format = "sha1", options = undefined } = {}) {
  const zero = "0".repeat(format === "sha1" ? 40 : 64);
  const capabilities = `\0 report-status side-band-64k ${options ? "push-options " : ""}object-format=${format}`;
  const lines = moves.map(([from, to, ref], at) => `${from ?? zero} ${to ?? zero} ${ref}${at ? "" : capabilities}`);
  return Buffer.concat([...lines.map(pktLine), FLUSH, ...options ? [...options.map(pktLine), FLUSH] : []]);
}

/** A pack of `[type's number, content, what stands before its data]`, as git would never make one. */
export function packOf(objects) {
  const header = Buffer.from("PACK\0\0\0\x02\0\0\0\0");
  header.writeUInt32BE(objects.length, 8);
  const entries = objects.map(([type, content, base = Buffer.alloc(0)]) => {
    const size = [type << 4 | content.length & 15];
    for (let rest = content.length >> 4; rest > 0; rest >>= 7) size.push(size.pop() | 0x80, rest & 0x7f);
    return Buffer.concat([Buffer.from(size), base, deflateSync(content)]);
  });
  const pack = Buffer.concat([header, ...entries]);
  return Buffer.concat([pack, createHash("sha1").update(pack).digest()]);
}
