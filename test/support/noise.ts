import { createHash } from "node:crypto";

/** Bytes that do not compress, and are the same in every run. Truly random ones may begin as an archive does. */
export const noise = (size) => createHash("shake256", { outputLength: size }).update(`${size}`).digest();
