import { causeOf } from "../errors.ts";
import { Silence } from "../http/deadline.ts";

/** Every address of a host is one that the agent may not reach. */
export class AddressRefused extends Error {
  /** `own` says that the port is one of the proxy's. */
  constructor(readonly address: string, readonly own: boolean) {
    super(`the address ${address} is refused`);
  }
}

/** The destination did not confirm the request, so none of it was sent. */
export class Withdrawn extends Error {}

/** The origin gave no response, with the status that tells the agent so. */
export class OriginFailure extends Error {
  readonly status: 502 | 504;

  constructor(attempt: string, cause: unknown) {
    const code = (cause as { code?: string } | undefined)?.code ?? "";
    super(`${attempt}: ${CAUSES[code] ?? causeOf(cause).replace(/\.$/, "")}.`, { cause });
    const late = cause instanceof Silence || code === "ETIMEDOUT";
    this.status = cause instanceof OriginFailure ? cause.status : late ? 504 : 502;
  }
}

const UNKNOWN_CA = "its certificate is signed by an unknown CA (to trust one, use --upstream-ca)";

const CAUSES: Record<string, string> = {
  ENOTFOUND: "DNS does not know the name",
  EAI_AGAIN: "DNS did not answer",
  ECONNREFUSED: "the connection was refused",
  ECONNRESET: "it reset the connection",
  EMFILE: "the proxy is out of file descriptors",
  EHOSTUNREACH: "there is no route to it",
  ENETUNREACH: "there is no route to it",
  ERR_TLS_CERT_ALTNAME_INVALID: "its certificate is for another name",
  DEPTH_ZERO_SELF_SIGNED_CERT: UNKNOWN_CA,
  SELF_SIGNED_CERT_IN_CHAIN: UNKNOWN_CA,
  UNABLE_TO_GET_ISSUER_CERT_LOCALLY: UNKNOWN_CA,
  UNABLE_TO_VERIFY_LEAF_SIGNATURE: UNKNOWN_CA,
};
