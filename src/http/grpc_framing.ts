import type { Buffer } from "node:buffer";

/** Follows gRPC's messages, each of which has a flag and a length before it, and says whether a chunk ends one. */
export function grpcFraming(): (chunk: Buffer) => boolean {
  let [prefix, left] = [0, 0];
  return (chunk) => {
    for (let at = 0; at < chunk.length;) {
      if (prefix < 5) {
        left = prefix++ === 0 ? 0 : left * 256 + chunk[at];
        at++;
      } else {
        const taken = Math.min(left, chunk.length - at);
        at += taken;
        left -= taken;
      }
      if (prefix === 5 && left === 0) prefix = 0;
    }
    return prefix === 0;
  };
}
