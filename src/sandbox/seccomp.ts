/** A seccomp filter for the ways out that namespaces leave open. */
import { constants } from "node:os";

/** A calling convention (AUDIT_ARCH_*), with its numbers for the calls that we check. */
interface Convention extends Record<"arch" | "ioctl" | "kill" | "socket" | "clone" | "unshare" | "setns", number> {
  socketcall?: number;
  keyring: number[];
}

/** Each that a kernel offers. */
const CONVENTIONS: Record<string, Convention[]> = {
  x86_64: [
    {
      arch: 0xc000003e,
      ioctl: 16,
      kill: 62,
      socket: 41,
      clone: 56,
      unshare: 272,
      setns: 308,
      keyring: [248, 249, 250],
    },
    {
      arch: 0x40000003,
      ioctl: 54,
      kill: 37,
      socket: 359,
      clone: 120,
      unshare: 310,
      setns: 346,
      socketcall: 102,
      keyring: [286, 287, 288],
    },
  ],
  aarch64: [
    {
      arch: 0xc00000b7,
      ioctl: 29,
      kill: 129,
      socket: 198,
      clone: 220,
      unshare: 97,
      setns: 268,
      keyring: [217, 218, 219],
    },
    {
      arch: 0x40000028,
      ioctl: 54,
      kill: 37,
      socket: 281,
      clone: 120,
      unshare: 337,
      setns: 375,
      keyring: [309, 310, 311],
    },
  ],
};
const CLONE3 = 435;
const CLONE_NEWNS = 0x20000;
/** The flags of `unshare` that are known to make no mount namespace. */
const OTHER_UNSHARES = 0x7e050f80;
const IO_URING_SETUP = 425;
/** x32 has the same `arch` as x86-64, and numbers from here on. */
const X32 = 0x40000000;

/** They type into the terminal, for the user's shell to run afterwards. The second pastes on a virtual console. */
const TIOCSTI = 0x5412, TIOCLINUX = 0x541c;
/** It reaches a virtual machine's host from any network namespace. */
const AF_VSOCK = 40;
const SYS_SOCKET = 1;
/** The process group is shared with crabtrap, which must outlive the command to check what that left behind. */
const SURVIVED = [
  "SIGINT",
  "SIGQUIT",
  "SIGTERM",
  "SIGHUP",
  "SIGUSR2",
  "SIGTSTP",
  "SIGSTOP",
  "SIGCONT",
  "SIGTTIN",
  "SIGTTOU",
  "SIGWINCH",
] as const;

/** Offsets in `struct seccomp_data`. The kernel ignores the upper half of these arguments, so the filter must too. */
const NUMBER = 0, ARCH = 4, FIRST = 16, SECOND = 24;

/** `struct sock_filter`s, each as its two little-endian words. */
type Code = [number, number][];
const load = (offset: number): Code => [[0x20, offset]];
const ALLOW: Code = [[0x06, 0x7fff0000]], EPERM: Code = [[0x06, 0x00050001]], ENOSYS: Code = [[0x06, 0x00050026]];
const jump = (test: number, value: number, code: Code): Code => [[test | code.length << 24, value], ...code];
/** Runs the code if the loaded word is this value. The code must end in an answer. */
const when = (value: number, ...code: Code[]): Code => jump(0x15, value, code.flat());
const whenAny = (values: number[], answer: Code): Code => values.flatMap((value) => when(value, answer));
const whenAtLeast = (value: number, answer: Code): Code => jump(0x35, value, answer);
const whenAnyBit = (bits: number, answer: Code): Code => jump(0x45, bits >>> 0, answer);

/**
 * Linux keeps a file that is mounted on from being replaced only for callers in whose own mount namespace it is so.
 * From another, every protected file could be.
 */
function noMountNamespaces({ clone, unshare, setns }: Convention): Code {
  return [
    // Its flags are out of a filter's sight. C libraries then use `clone`.
    when(CLONE3, ENOSYS),
    when(setns, EPERM),
    when(clone, load(FIRST), whenAnyBit(CLONE_NEWNS, EPERM), ALLOW),
    when(unshare, load(FIRST), whenAnyBit(~OTHER_UNSHARES, EPERM), ALLOW),
  ].flat();
}

/** With `nested`, the command can make a sandbox of its own. */
export function seccompFilter(nested: boolean): Uint8Array {
  const signals = [0, ...SURVIVED.map((name) => constants.signals[name])];
  const checks = CONVENTIONS[Deno.build.arch].flatMap((convention) => {
    const { arch, ioctl, kill, socket, socketcall, keyring } = convention;
    return when(
      arch,
      load(NUMBER),
      whenAtLeast(X32, ENOSYS),
      // The session's keyring is inherited, and io_uring can make a socket unseen.
      whenAny([...keyring, IO_URING_SETUP], ENOSYS),
      nested ? [] : noMountNamespaces(convention),
      when(ioctl, load(SECOND), whenAny([TIOCSTI, TIOCLINUX], EPERM), ALLOW),
      when(socket, load(FIRST), when(AF_VSOCK, EPERM), ALLOW),
      socketcall ? when(socketcall, load(FIRST), when(SYS_SOCKET, ENOSYS), ALLOW) : [],
      when(kill, load(FIRST), when(0, load(SECOND), whenAny(signals, ALLOW), EPERM), ALLOW),
      ALLOW,
    );
  });
  return new Uint8Array(new Uint32Array([...load(ARCH), ...checks, ...ENOSYS].flat()).buffer);
}
