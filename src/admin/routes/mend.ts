/** The change to a policy that would let a request through, as `crabtrap allow` makes it. */
import * as z from "zod";
import type { AuditRecord } from "../../audit/record.ts";
import type { Proposal } from "../../decide/propose.ts";
import { proposeWithPresets } from "../../decide/propose_preset.ts";
import { UserError } from "../../errors.ts";
import { getApproval } from "../../people/approvals.ts";
import { recordChange } from "../../people/changes.ts";
import { changeText } from "../../policy/change.ts";
import type { Policy } from "../../policy/policy.ts";
import { keptPolicy } from "../../traffic/policies.ts";
import { getRecord } from "../../traffic/queries.ts";
import { freshLog } from "../backend.ts";
import { ApiError, type Call, idOf, notFound, route, sees } from "../route.ts";

const id = idOf("a request");
const mend = z.object({
  /** As the lines of a policy. */
  change: z.string().optional(),
  reason: z.string(),
  needless: z.boolean().optional(),
  file: z.string().optional(),
  /** Whether this machine has that file. */
  local: z.boolean(),
});
export type Mend = z.output<typeof mend>;

type Asked = Pick<AuditRecord, "id" | "agent" | "method" | "url" | "headers" | "policy_file"> & {
  policy_hash?: string;
};

/** A request that is held has no record yet. */
async function requestFor(id: string, { backend, person }: Call): Promise<Asked> {
  const sql = await freshLog(backend);
  const found = await getRecord(sql, id) ?? await getApproval(sql, id, true);
  return found && sees(person, found.agent) ? found : notFound("request");
}

/** For the file as it is now, or else for the copy of the policy that the database keeps. */
async function proposal(request: Asked, { backend }: Call): Promise<Proposal & { local?: Policy }> {
  let local: Policy | undefined;
  try {
    local = backend.policyFiles.thatDecided(request);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
  }
  const policy = local ?? await keptPolicy((await backend.log()).sql, request.agent, request.policy_hash);
  if (!policy) return { reason: "Neither this machine nor the database has the policy that decided this request." };
  return { ...await proposeWithPresets(request, policy), local };
}

export const MEND_ROUTES = [
  route({
    method: "GET",
    path: "/api/requests/:id/change",
    summary: "The narrowest change that lets a denied or held request through, or why there is none",
    role: "viewer",
    input: z.strictObject({ id }),
    output: mend,
    async answer({ id }, call): Promise<Mend> {
      const request = await requestFor(id, call);
      const { change, reason, needless, local } = await proposal(request, call);
      return {
        change: change && changeText(change),
        reason,
        needless,
        file: request.policy_file,
        local: Boolean(local),
      };
    },
  }),
  route({
    method: "POST",
    path: "/api/requests/:id/change",
    summary: "Write that change into the policy's file, and reload. `change` is its text, as it was shown",
    role: "admin",
    allAgents: true,
    input: z.strictObject({ id, change: z.string("the change, as GET gave it") }),
    output: z.object({ in_force: z.boolean() }),
    async answer({ id, change: shown }, call) {
      const request = await requestFor(id, call);
      const { change, reason, local } = await proposal(request, call);
      if (!local) throw new ApiError(409, "elsewhere", "This machine does not have the policy's file.");
      if (!change || changeText(change) !== shown) {
        throw new ApiError(
          409,
          "outdated",
          `The policy has changed since, so this is not the change to make. ${reason}`,
        );
      }
      await recordChange((await call.backend.log()).sql, call.person.name, "allow", request.id, request.agent);
      return { in_force: await call.backend.policyFiles.apply(local, change) };
    },
  }),
];
