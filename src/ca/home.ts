/** The CA in the home folder. Processes that start together get the same one, and a crash leaves none or a whole one. */
import { createPrivateKey } from "node:crypto";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { causeOf, UserError } from "../errors.ts";
import { writeWhole } from "../files.ts";
import { type CaFiles, type LoadedCa, readCa } from "./files.ts";
import { keyPem, newKey, rootCertificate } from "./x509.ts";

export function homeCaFiles(home: string): CaFiles {
  const mend = 'Replace the CA with "crabtrap ca init --force", and have clients trust the new one.';
  return { certPath: join(home, "ca.pem"), keyPath: join(home, "ca-key.pem"), mend };
}

export function openHomeCa(home: string, replace: boolean): Promise<LoadedCa> {
  const files = homeCaFiles(home);
  const { certPath, keyPath } = files;
  return inHome(home, () => {
    if (replace) { for (const path of [certPath, keyPath]) rmSync(path, { force: true }); }
    // The certificate goes first and comes last. A key without one is kept, since clients may already trust it.
    if (!existsSync(certPath)) {
      if (!existsSync(keyPath)) writeWhole(keyPath, keyPem(newKey()), 0o600);
      writeWhole(certPath, rootCertificate(createPrivateKey(Deno.readTextFileSync(keyPath))), 0o644);
    }
    return readCa(files);
  });
}

/** Writes a public file into the home folder, and returns its path. */
export async function publishInHome(home: string, name: string, text: string): Promise<string> {
  const path = join(home, name);
  await inHome(home, () => writeWhole(path, text, 0o644));
  return path;
}

async function inHome<T>(home: string, work: () => T): Promise<T> {
  try {
    makePrivateFolder(home);
    using lock = Deno.openSync(join(home, "ca.lock"), { create: true, write: true, mode: 0o600 });
    await lock.lock(true);
    return work();
  } catch (error) {
    if (error instanceof UserError) throw error;
    throw new UserError(`Cannot keep the CA in ${home}: ${causeOf(error)}. Choose another folder with --home.`);
  }
}

/** A fresh folder of the user's own is closed too. One that has other uses, such as /tmp, keeps its mode. */
function makePrivateFolder(path: string): void {
  Deno.mkdirSync(path, { recursive: true, mode: 0o700 });
  const { uid, mode } = Deno.statSync(path);
  const sticky = (mode! & 0o1000) !== 0;
  if (uid === Deno.uid() && !sticky && [...Deno.readDirSync(path)].length === 0) Deno.chmodSync(path, 0o700);
}
