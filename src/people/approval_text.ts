/** What a person is told of an approval, on the command line and in the API alike. */
import { withBase64AsText } from "../credentials/base64_text.ts";
import type { Approval } from "./approvals.ts";

/** The body with its base64 as text, if it has any. */
export function decodedBody(body: string = ""): string | undefined {
  const decoded = withBase64AsText(body);
  return decoded === body ? undefined : decoded;
}

/** What has come of an approval, and what must still happen. */
export function outcomeOf({ state, taken_at, expires_at }: Approval): string | undefined {
  if (state !== "approved") return undefined;
  if (taken_at) return "The request was let through.";
  return `Nothing has been sent yet: the agent must send the same request again by ${expires_at.slice(0, 19)}Z.`;
}
