/** A company's own proxy, through which origins are reached. It resolves their names itself. */
import { Buffer } from "node:buffer";
import type { Duplex } from "node:stream";
import { UserError } from "../errors.ts";
import { type Header, NO_BODY } from "../http/message.ts";
import { MessageReader } from "../http/reader.ts";
import { writeMessage } from "../http/writer.ts";
import { type Place, readPlace } from "../policy/addresses.ts";
import { PatternError } from "../policy/pattern.ts";
import { percentDecoded } from "../request/path.ts";
import { readAuthority, spellAuthority, type Url } from "../request/url.ts";

export interface Parent {
  host: string;
  port: number;
  login: Header[];
  bypass: Place[];
}

export function readParent(text: string, bypassList: string = ""): Parent {
  const url = URL.parse(text.includes("://") ? text : `http://${text}`);
  const authority = url?.protocol === "http:" && readAuthority(url.host);
  if (!authority) {
    throw new UserError("--upstream-proxy must be a URL such as http://USER:PASSWORD@proxy.example.com:3128.");
  }
  const login = Buffer.from(percentDecoded(`${url.username}:${url.password}`)).toString("base64");
  return {
    host: authority.host,
    port: authority.port ?? 80,
    login: url.username ? [["Proxy-Authorization", `Basic ${login}`]] : [],
    // A leading dot is how NO_PROXY spells every name below one.
    bypass: (bypassList.match(/[^\s,]+/g) ?? []).map((entry) => readBypassed(entry.replace(/^\./, "*."))),
  };
}

function readBypassed(entry: string): Place {
  try {
    return readPlace(entry);
  } catch (error) {
    throw error instanceof PatternError ? new UserError(`--upstream-bypass "${entry}" ${error.message}.`) : error;
  }
}

export const LOGIN_REFUSED = "the parent proxy refused the login in --upstream-proxy";

/** Asks the parent, on `socket`, for a tunnel to the URL's host. */
export async function tunnelThrough(
  socket: Duplex,
  { login }: Parent,
  { host, port }: Url,
  patience: number,
): Promise<void> {
  const target = spellAuthority(host, port);
  const reader = new MessageReader(socket, "RESPONSE");
  reader.sequel = "tunnel";
  writeMessage(socket, `CONNECT ${target} HTTP/1.1`, {
    headers: [["Host", target], ...login],
    body: NO_BODY,
    trailers: [],
  }, false);
  const { status } = await reader.next(patience) ?? {};
  reader.detach();
  if (status === 407) throw new Error(LOGIN_REFUSED);
  if (status !== 200) throw new Error(status ? `the parent proxy answered ${status}` : "the parent proxy hung up");
}
