import { hash } from "node:crypto";

/** Stored records and folders are named by it, so it must never change. */
export const shortHash = (text: string): string => hash("sha256", text).slice(0, 16);
