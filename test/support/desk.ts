import { dirname, join } from "node:path";
import { shellWord } from "../../src/cli/output.ts";
import { testAuthority } from "./certificates.ts";
import { COMMAND, eventually, run, start, tempFolder, testWith } from "./command.ts";
import { startInternet } from "./internet.ts";

const RELAY = `
  import net from "node:net";
  net.createServer((near) => {
    const far = net.connect(Deno.args[0]).on("error", () => near.destroy());
    near.on("error", () => far.destroy()).pipe(far).pipe(near);
  }).listen(3128, "127.0.0.1", () => console.error("ready"));`;

/** `nsenter` forks, and passes on no signal. */
const DIES_WITH_PARENT = ["setpriv", "--pdeathsig", "KILL"];

/** A test that opens a desk, and needs these programs on it. */
export const testAtDesk = (programs, name, body) =>
  testWith(["unshare", "nsenter", "ip", "bwrap", ...programs], name, body);

/**
 * A person's machine: a fresh home with a project in it, no variables but `env`, and a network that has only loopback.
 * crabtrap reaches `hosts` (see `startInternet`) through its parent proxy, so real host names are safe to use.
 */
export async function openDesk(hosts = {}, env = {}) {
  await using stack = new AsyncDisposableStack();
  const folder = stack.use(tempFolder());
  const [home, socket] = [join(folder.path, "home"), join(folder.path, "internet")];
  const project = join(home, "app");
  Deno.mkdirSync(project, { recursive: true });
  const { requests } = stack.use(await startInternet(socket, hosts));
  // Its own process ids too, so that nothing that was started here outlives it.
  const namespaces = ["unshare", "-rnpf", "--mount-proc", "--kill-child", "sh", "-c", 'ip link set lo up; exec "$@"'];
  const holder = stack.use(start([...namespaces, "-", Deno.execPath(), "eval", "--no-config", RELAY, socket]));
  await holder.printed(/ready/);
  const first = Deno.readTextFileSync(`/proc/${holder.pid}/task/${holder.pid}/children`).trim();

  // From the sources, Deno wipes the screen below the cursor for its progress bar whenever it loads a module.
  const command = COMMAND.length > 1 ? COMMAND.toSpliced(2, 0, "--quiet") : COMMAND;
  const launcher = folder.write("bin/crabtrap", `#!/bin/sh\nexec ${command.map(shellWord).join(" ")} "$@"\n`);
  Deno.chmodSync(launcher, 0o755);
  const variables = {
    HOME: home,
    USER: "dev",
    LANG: "C.UTF-8",
    TERM: "xterm-256color",
    PATH: `${dirname(launcher)}:${Deno.env.get("PATH")}`,
    DENO_DIR: JSON.parse((await run([Deno.execPath(), "info", "--json"])).stdout).denoDir,
    DENO_NO_UPDATE_CHECK: "1",
    CRABTRAP_UPSTREAM_PROXY: "http://127.0.0.1:3128",
    CRABTRAP_UPSTREAM_CA: testAuthority().certPath,
    ...env,
  };
  const startHere = (command, { env = {}, cwd = project, stdin = undefined } = {}) =>
    start([
      ...[
        "nsenter",
        "-t",
        first,
        "-U",
        "-n",
        "-p",
        "-m",
        "--preserve-credentials",
        ...DIES_WITH_PARENT,
        "env",
        "-i",
        "-C",
        cwd,
      ],
      ...Object.entries({ ...variables, ...env }).map((pair) => pair.join("=")),
      ...command,
    ], { stdin });
  const runHere = (command, options = {}) => startHere(command, options).exited;
  let terminals = 0;
  const opened = stack.move();
  return {
    home,
    project,
    path: variables.PATH,
    requests,
    /** Writes a file under the home, such as `app/README.md`. */
    write: (name, content) => folder.write(join("home", name), content),
    /** As `start` and `run` of command.ts. `crabtrap` is on the PATH. */
    start: startHere,
    run: runHere,
    crabtrap: (args, options = {}) => runHere(["crabtrap", ...args], options),
    /** Opens a terminal with a shell in it. It needs tmux. */
    terminal: (size = {}) => openTerminal(runHere, join(folder.path, `terminal${terminals++}`), size),
    [Symbol.asyncDispose]: () => opened.disposeAsync(),
  };
}

async function openTerminal(runHere, socket, { columns = 120, rows = 50 }) {
  const tmux = async (...args) => (await run(["tmux", "-S", socket, ...args])).stdout;
  const shell = ["env", "-u", "TMUX", "TERM=xterm-256color", "PS1=$ ", "bash", "--norc", "--noprofile"];
  await runHere(["tmux", "-uS", socket, "-f", "/dev/null", "new", "-d", "-x", `${columns}`, "-y", `${rows}`, ...shell]);
  Deno.writeTextFileSync(`${socket}.bytes`, "");
  await tmux("pipe-pane", `cat >> ${socket}.bytes`);
  const screen = (...flags) => tmux("capture-pane", "-p", ...flags);
  return {
    screen,
    /** All that was ever written to it. It may lag behind the screen. */
    bytes: () => Deno.readTextFileSync(`${socket}.bytes`),
    type: (text) => tmux("send-keys", "-l", "--", text),
    /** Keys as tmux names them: Enter, Up, C-c. */
    press: (...keys) => tmux("send-keys", ...keys),
    /** Waits until the screen shows something that matches, and returns the match. */
    shows: (pattern) =>
      eventually(async () => (await screen("-J")).match(pattern)).catch(async () => {
        throw new Error(`never showed ${pattern}:\n${await screen()}`);
      }),
  };
}
