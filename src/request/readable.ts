import { whyTooHidden } from "../credentials/marks.ts";
import { type BodyView, UnreadableBody } from "./body.ts";
import type { RequestView } from "./view.ts";

/** The body as the judge or a person reads it. Throws `UnreadableBody` where they would not see what they allow. */
export function readableBody({ shown, vault }: RequestView, body: BodyView): string {
  const text = body.shown(vault.scanner);
  const hidden = whyTooHidden(shown, text);
  if (hidden) throw new UnreadableBody(hidden);
  return text;
}
