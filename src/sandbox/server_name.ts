/** Which host a client means, by the first bytes that it sends. */
import type { Buffer } from "node:buffer";

const TLS_HANDSHAKE = 0x16;
/** The record's and the handshake's headers, the version and the random bytes. */
const SESSION_ID_AT = 43;
const SERVER_NAME = 0;

export function serverNameIn(first: Buffer): string | undefined {
  const name = first[0] === TLS_HANDSHAKE
    ? nameInHello(first)
    : /^host: *([^:\s]+)/im.exec(first.toString("latin1"))?.[1];
  return name && /^[\w.-]+$/.test(name) ? name : undefined;
}

function nameInHello(hello: Buffer): string | undefined {
  const word = (at: number): number => hello[at] * 256 + hello[at + 1];
  const ciphers = SESSION_ID_AT + 1 + hello[SESSION_ID_AT];
  const compression = ciphers + 2 + word(ciphers);
  for (let at = compression + 1 + hello[compression] + 2; at + 9 < hello.length; at += 4 + word(at + 2)) {
    if (word(at) === SERVER_NAME) return hello.toString("latin1", at + 9, at + 9 + word(at + 7));
  }
}
