/** Writes a change into the policy that decided a request, for `allow` and the dashboard. */
import { Buffer } from "node:buffer";
import { writeFileSync } from "node:fs";
import type { AuditRecord } from "../audit/record.ts";
import { causeOf, UserError } from "../errors.ts";
import { changeText, type PolicyChange } from "../policy/change.ts";
import { withLinesAdded } from "../policy/insert.ts";
import { loadPolicy, type Policy, readPolicy } from "../policy/policy.ts";

/** As its file is now. Throws a `UserError` if this machine does not have it. */
export function policyThatDecided({ agent, policy_file }: Pick<AuditRecord, "agent" | "policy_file">): Policy {
  if (!policy_file) throw new UserError("This record does not name its policy's file.");
  const policy = loadPolicy(policy_file);
  if (policy.agent !== agent) throw new UserError(`${policy_file} is no longer the policy of ${agent}.`);
  return policy;
}

/** In place: renaming over the file would undo the mount that keeps it read-only in a running sandbox. */
export async function saveChange(file: string, change: PolicyChange): Promise<void> {
  try {
    using opened = Deno.openSync(file, { write: true });
    await opened.lock(true);
    const text = withLinesAdded(Deno.readTextFileSync(file), change);
    readPolicy(file, text);
    writeFileSync(file, text, { flag: "r+", flush: true });
    opened.truncateSync(Buffer.byteLength(text));
  } catch (error) {
    throw new UserError(`Cannot change ${file}: ${causeOf(error)}. The change is:\n${changeText(change).trimEnd()}`);
  }
}
