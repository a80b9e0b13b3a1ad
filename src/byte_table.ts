/** 1 at the code of each of these characters and otherwise 0, for loops that every byte of a prompt passes. */
export const byteTable = (characters: string): Uint8Array =>
  Uint8Array.from({ length: 256 }, (_, byte) => Number(characters.includes(String.fromCharCode(byte))));
