import type { ListenOptions } from "node:net";
import { causeOf, UserError } from "../errors.ts";
import { spellAuthority } from "../request/url.ts";

const CAUSES: Record<string, string> = {
  EADDRINUSE: "the port is in use",
  EADDRNOTAVAIL: "this machine has no such address",
  EACCES: "the port needs more rights",
};

export function cannotListen({ host, port }: ListenOptions, flag: string, error: unknown): UserError {
  const cause = CAUSES[(error as { code?: string }).code ?? ""] ?? causeOf(error);
  return new UserError(`Cannot listen on ${spellAuthority(host ?? "", port)}: ${cause}. Choose another with ${flag}.`);
}
