/** A body as text that a judge, a rule and a person can read. */
import type { Buffer } from "node:buffer";
import { type Header, headerValue } from "../http/message.ts";

export interface BodyText {
  text: string;
  /** The text is only the opening of the body. */
  partial: boolean;
}

/** The body cannot be read, so nothing that depends on it can be allowed. */
export class UnreadableBody extends Error {
  /** `passing` says that the cause is load, so that the same request may fare better soon. */
  constructor(message: string, readonly passing: boolean = false) {
    super(message);
  }
}

export async function readBody(bytes: Buffer, headers: Header[]): Promise<BodyText> {
  const type = headerValue(headers, "content-type") ?? "";
  if (!/^multipart\/form-data/i.test(type)) return { text: bytes.toString(), partial: false };
  const form = await new Response(new Uint8Array(bytes), { headers: { "content-type": type } }).formData().catch(() => {
    throw new UnreadableBody("its multipart body is malformed");
  });
  const parts = [...form].map(([name, part]) =>
    typeof part === "string" ? { name, text: part } : { name, filename: part.name, type: part.type, size: part.size }
  );
  return { text: JSON.stringify(parts), partial: false };
}

/** The opening of a body that was not held, for its record. */
export function readOpening(bytes: Buffer, whole: boolean): BodyText {
  return { text: bytes.toString(), partial: !whole };
}
