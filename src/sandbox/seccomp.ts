/** A seccomp filter that keeps a command from typing into its terminal, for the user's shell to run afterwards. */

/** Each calling convention (AUDIT_ARCH_*) that a kernel offers, with its number for `ioctl`. */
const IOCTLS = {
  // 64-bit, x32 and 32-bit.
  x86_64: [[0xc000003e, 16], [0xc000003e, 0x40000202], [0x40000003, 54]],
  aarch64: [[0xc00000b7, 29], [0x40000028, 54]],
};
const TIOCSTI = 0x5412;
/** On a virtual console, it pastes the selection. */
const TIOCLINUX = 0x541c;

/** Offsets in `struct seccomp_data`. The kernel ignores the request's upper half, so the filter must too. */
const NUMBER = 0, ARCH = 4, REQUEST = 24;
const ALLOW = 0x7fff0000, EPERM = 0x00050001;

/** `struct sock_filter`, as its two little-endian words. */
const instruction = (code: number, value: number, ifEqual = 0, ifNot = 0): number[] => [
  code | ifEqual << 16 | ifNot << 24,
  value,
];
const load = (offset: number): number[] => instruction(0x20, offset);
const skip = (value: number, ifEqual: number, ifNot: number): number[] => instruction(0x15, value, ifEqual, ifNot);
const answer = (action: number): number[] => instruction(0x06, action);

export function terminalFilter(): Uint8Array {
  const checks = IOCTLS[Deno.build.arch].flatMap(([arch, ioctl]) => [
    load(ARCH),
    skip(arch, 0, 6),
    load(NUMBER),
    skip(ioctl, 0, 4),
    load(REQUEST),
    skip(TIOCSTI, 1, 0),
    skip(TIOCLINUX, 0, 1),
    answer(EPERM),
  ]);
  return new Uint8Array(new Uint32Array([...checks, answer(ALLOW)].flat()).buffer);
}
