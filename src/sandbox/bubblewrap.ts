/** The command lines of the two sandboxes. The outer has the network and holds the bridge; the inner holds the command. */
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { selfCommand } from "../self.ts";
import { PASSED_ON } from "./child.ts";
import { noSandbox, type Programs } from "./programs.ts";
import { seccompFilter } from "./seccomp.ts";
import SUPERVISOR from "./supervisor.sh" with { type: "text" };
import { insideId } from "./system.ts";
import { OWN_FOLDER, type View } from "./view.ts";

/** It reads no start-up file, and takes no function from the environment. */
const BASH_FLAGS = ["--norc", "-p"];

/** Deno leaves the Unix sockets of `node:net` open across `exec`. Closing those takes bash: dash knows none past 9. */
const CLOSE_SOCKETS = `for open in /proc/self/fd/*; do
  fd=\${open##*/}
  if ((fd > 2)) && [[ -S $open ]]; then exec {fd}>&-; fi
done`;
/** Ctrl-C reaches bubblewrap too, which would die of it, and take the command along before that could clean up. */
const START_OUTER = `trap '' ${PASSED_ON.join(" ")}\n${CLOSE_SOCKETS}\nexec "$@"`;
const START_INNER = `${CLOSE_SOCKETS}
exec {filter}<"$1" {info}>"$2"
exec "$3" --seccomp "$filter" --info-fd "$info" "\${@:4}"`;

/** With capabilities, the bridge can listen on low ports. They take `--uid 0` as well. */
const OUTER =
  "--die-with-parent --unshare-user --uid 0 --gid 0 --cap-add ALL --unshare-net --unshare-pid --dev-bind / /"
    .split(" ");
const INNER = "--unshare-user --unshare-pid --as-pid-1 --unshare-ipc --cap-drop ALL".split(" ");
const KERNEL = "--dev /dev --proc /proc --ro-bind /proc/sys /proc/sys".split(" ");

const NOT_NESTED = "crabtrap: this command is in a sandbox already, and may not make another. Turn its own off, " +
  "or add this line to the policy: sandbox: { nested: true }";

export class Bubblewrap {
  #bwrap: string;
  #bash: string;
  readonly infoFile: string;

  constructor(programs: Programs, readonly link: string) {
    const bwrap = programs.onPath("bwrap");
    if (!bwrap) throw noSandbox("bwrap is not on the PATH. Install the package bubblewrap");
    this.#bwrap = bwrap;
    this.#bash = Deno.realPathSync(programs.need("bash"));
    this.infoFile = join(link, "info");
    Deno.mkdirSync(join(link, "proc"));
  }

  outer(): string[] {
    return [this.#bash, ...BASH_FLAGS, "-c", START_OUTER, "crabtrap", ...this.#outer(), ...selfCommand(), "inside"];
  }

  /** `checks` are pairs for the supervisor. */
  inner(view: View, cwd: string, checks: string[], command: string[], nested: boolean): string[] {
    const filter = join(this.link, "filter");
    Deno.writeFileSync(filter, seccompFilter(nested));
    Deno.writeTextFileSync(join(view.folder, "init"), SUPERVISOR);
    Deno.writeTextFileSync(join(view.folder, "init.arguments"), `${[...checks, "--", ...command].join("\0")}\0`);
    view.show(this.#bash, "read");
    if (!nested) this.#explainRefusal(view);
    const ids = ["--uid", `${insideId(Deno.uid())}`, "--gid", `${insideId(Deno.gid())}`];
    const [whole, rest] = [view.toArguments((at) => at === "/"), view.toArguments((at) => at !== "/")];
    return [
      ...[
        this.#bash,
        ...BASH_FLAGS,
        "-c",
        START_INNER,
        "crabtrap",
        filter,
        this.infoFile,
        this.#bwrap,
        ...INNER,
        ...ids,
      ],
      ...[...whole, ...KERNEL, ...rest, ...whole.length > 0 ? [] : ["--remount-ro", "/"], "--chdir", cwd, "--"],
      ...[this.#bash, ...BASH_FLAGS, `${OWN_FOLDER}/init`],
    ];
  }

  /** Why no sandbox can be made on this machine, if none can. It takes time, so it is asked only after a failure. */
  whyNot(): string | undefined {
    const [program, ...args] = [...this.#outer(), this.#bwrap, ...INNER, "--ro-bind", "/", "/", ...KERNEL];
    const { status, stderr } = spawnSync(program, [...args, this.#bash, "-c", ":"], { encoding: "utf8" });
    if (status === 0) return undefined;
    return `bubblewrap failed (${stderr.trim().split("\n")[0]}). Let it make user namespaces; see docs/isolation.md`;
  }

  /** Refused a namespace, bubblewrap would blame the kernel's settings. Agents' own sandboxes all start with it. */
  #explainRefusal(view: View): void {
    const program = (content: string | Uint8Array): string => {
      const file = view.newFile(content);
      Deno.chmodSync(file, 0o755);
      return file;
    };
    // Codex turns to a bubblewrap of its own unless `--help` lists the flags that it needs.
    const help = `[[ $1 == --help ]] && exec ${view.ownPlaceOf(program(Deno.readFileSync(this.#bwrap)))} --help`;
    view.cover(Deno.realPathSync(this.#bwrap), program(`#!${this.#bash}\n${help}\necho '${NOT_NESTED}' >&2; exit 1\n`));
  }

  #outer(): string[] {
    // Linux lets the inner sandbox mount a /proc only where one is in full view, and bubblewrap covers parts of its own.
    return [this.#bwrap, ...OUTER, "--bind", "/proc", join(this.link, "proc"), "--proc", "/proc", "--"];
  }
}
