import { type Database, openDatabase } from "../db/database.ts";
import type { Location } from "../db/location.ts";
import { causeOf, UserError } from "../errors.ts";
import { Loader } from "./loader.ts";
import type { Sealer } from "./sealer.ts";

export interface AuditReader extends Database {
  /** Loads what has reached the journal since. */
  load(): Promise<void>;
  sealer: Sealer;
}

/** Opens the database with the whole journal loaded, live segments too, so that a request shows at once. */
export async function openAuditReader(
  location: Location,
  warn: (text: string) => void,
  silenceMs?: number,
): Promise<AuditReader> {
  const database = await openDatabase(location, silenceMs);
  const loader = new Loader(database.sql, location, warn);
  try {
    await loader.load();
  } catch (error) {
    await database[Symbol.asyncDispose]();
    throw new UserError(`Cannot load the journal into the database: ${causeOf(error)}.`);
  }
  return { ...database, load: () => loader.load(), sealer: loader.sealer };
}
