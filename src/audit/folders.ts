/** A home has a journal folder for each database URL. A marker beside it says which log that URL led to. */
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { journalFolder, type Location, serverName } from "../db/location.ts";
import { writeWhole } from "../files.ts";
import { counted } from "../text.ts";
import { isLocked, listSegments, sizeOf } from "./segment.ts";

interface Marker {
  /** The id in `crabtrap.identity`. */
  log: string;
  server: string;
}

export function otherFolders(folder: string): string[] {
  const all = dirname(folder);
  return (existsSync(all) ? readdirSync(all, { withFileTypes: true }) : [])
    .filter((entry) => entry.isDirectory() && entry.name !== basename(folder))
    .map(({ name }) => join(all, name));
}

export function markerOf(folder: string): Marker | undefined {
  return existsSync(`${folder}.json`) ? JSON.parse(readFileSync(`${folder}.json`, "utf8")) : undefined;
}

export function mark(location: Location, log: string): void {
  const folder = journalFolder(location);
  if (!location.databaseUrl || markerOf(folder)?.log === log) return;
  Deno.mkdirSync(dirname(folder), { recursive: true, mode: 0o700 });
  writeWhole(`${folder}.json`, JSON.stringify({ log, server: serverName(location.databaseUrl) } satisfies Marker));
}

/** The other folders that hold records which no running proxy will load. */
export function strandedFolders(folder: string): string[] {
  return otherFolders(folder).filter((other) => {
    const segments = listSegments(other);
    return segments.length > 0 && !segments.some(isLocked);
  });
}

/** Says what waits in a stranded folder, and how to load it. */
export function describeStranded(other: string, own: string): string {
  const bytes = counted(listSegments(other).reduce((sum, path) => sum + sizeOf(path), 0), "byte");
  if (basename(other) === "embedded") {
    return `${bytes} of records in ${other} wait for the embedded database. Run "crabtrap audit" without a database URL.`;
  }
  const server = markerOf(other)?.server;
  return `${bytes} of records in ${other} wait for ${server ? `the database at ${server}` : "another database"}. ` +
    `Run "crabtrap audit" with its URL, or if it is gone, move the files to ${own}.`;
}
