/** Over a WebSocket each message is a call to the model, so a rule's `hosted` must hold for each. */
import { Buffer } from "node:buffer";
import { decide } from "../decide/decide.ts";
import { unreadable } from "../decide/guards.ts";
import { NO_BODY } from "../http/message.ts";
import { filteredFrames, type MessageFilter } from "../http/websocket.ts";
import { Refusal } from "../policy/decision.ts";
import { BodyView, UnreadableBody } from "../request/body.ts";
import { hostedInJson } from "../request/hosted.ts";
import { RequestView, sourceOf } from "../request/view.ts";
import type { Context } from "./context.ts";
import { Claim, OVER_SHARE } from "./memory.ts";

/** A message is parsed on the proxy's thread. Codex sends a larger call again over HTTPS. */
const MAX_MESSAGE_BYTES = 2 * 1024 * 1024;

const UNREAD: MessageFilter = { push: (chunk) => chunk, end: () => NO_BODY };

/** The same frames. No byte of a message leaves before it is decided, and a denial throws a `Refusal`. */
export async function* withHostedDecided(frames: AsyncIterable<Buffer>, context: Context): AsyncIterable<Buffer> {
  using claim = new Claim(context.services.memory, context.policy.agent);
  const [pieces, whole]: Buffer[][] = [[], []];
  let size = 0;
  const holding: MessageFilter = {
    push(chunk) {
      if ((size += chunk.length) > MAX_MESSAGE_BYTES) throw new UnreadableBody("a message is larger than 2 MiB");
      if (!claim.take(chunk.length + 256)) throw new UnreadableBody(OVER_SHARE, { passing: true });
      pieces.push(chunk);
      return NO_BODY;
    },
    end() {
      size = 0;
      claim[Symbol.dispose]();
      whole.push(Buffer.concat(pieces.splice(0)));
      return whole.at(-1)!;
    },
  };
  try {
    for await (const chunk of filteredFrames(frames, (controls) => controls ? UNREAD : holding, claim.agent)) {
      for (const message of whole.splice(0)) await decideMessage(message, context);
      if (chunk.length > 0) yield chunk;
    }
  } catch (error) {
    throw error instanceof UnreadableBody ? new Refusal(unreadable(context.view, error)) : error;
  }
}

async function decideMessage(message: Buffer, { view, policy }: Context): Promise<void> {
  const hosted = hostedInJson(message);
  if (!hosted) throw new UnreadableBody("a message is not a call in JSON");
  if (hosted.length === 0) return;
  const source = { ...sourceOf(new BodyView("", [])), findings: { leaks: [], foreignCredential: false, hosted } };
  const { decision, ...decided } = await decide(new RequestView(view.method, view.url, view.headers, source), policy);
  if (decision === "allow") return;
  const reason = `A message asks the model's provider for ${hosted.join(", ")}. ${decided.reason}`;
  throw new Refusal({ ...decided, decision: "deny", reason });
}
