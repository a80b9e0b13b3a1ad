/** The browsers that used the admin token, each an empty file. They outlast a restart, and never need the database. */
import { createHmac } from "node:crypto";
import { mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { SESSION_SECONDS } from "../people/sessions.ts";

export class OwnerSessions {
  constructor(private folder: string, private adminToken: string) {}

  has(session: string): boolean {
    return isCurrent(this.#pathOf(session));
  }

  add(session: string): void {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    for (const path of readdirSync(this.folder).map((name) => join(this.folder, name))) {
      if (!isCurrent(path)) rmSync(path, { force: true });
    }
    writeFileSync(this.#pathOf(session), "");
  }

  delete(session: string): void {
    rmSync(this.#pathOf(session), { force: true });
  }

  /** Keyed, so that a new admin token ends them all. */
  #pathOf(session: string): string {
    return join(this.folder, createHmac("sha256", this.adminToken).update(session).digest("hex"));
  }
}

function isCurrent(path: string): boolean {
  return (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0) > Date.now() - SESSION_SECONDS * 1000;
}
