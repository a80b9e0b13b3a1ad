import { head } from "./client.ts";

export const handshake = (origin, ...more) =>
  head(
    "GET /",
    `Host: ${origin.authority}`,
    "Upgrade: websocket",
    "Connection: Upgrade",
    "Sec-WebSocket-Version: 13",
    "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==",
    ...more,
  );

/** A client's masked frame of up to 64 KiB, as Latin-1. By default it is a whole text message. */
export function frame(text, first = 0x81) {
  const mask = [1, 2, 3, 4];
  const length = text.length < 126 ? [0x80 | text.length] : [0xfe, text.length >> 8, text.length & 0xff];
  return String.fromCharCode(
    first,
    ...length,
    ...mask,
    ...[...text].map((char, i) => char.charCodeAt(0) ^ mask[i % 4]),
  );
}
