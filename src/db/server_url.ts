/** Reads a database URL's options as libpq does, with its variables and its files in `~/.postgresql`. */
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { unescape } from "node:querystring";
import { causeOf } from "../errors.ts";

export interface ServerUrl {
  /** Without the options that are read here. The driver would send those that it does not know to the server. */
  forDriver: string;
  tls: "never" | "if offered" | "always";
  /** What to try where the server does not admit that. */
  otherwise?: "never" | "always";
  direct: boolean;
  /** The roots in PEM, or the system's. Without any, the certificate is not checked. */
  roots?: string | typeof SYSTEM;
  checksName: boolean;
  sendsName: boolean;
  client?: { cert: string; key: string; passphrase?: string };
  minVersion?: string;
  maxVersion?: string;
  /** Where to connect, in place of the host that is named. */
  address?: string;
  connectSeconds: number;
}

export const SYSTEM = Symbol("the system's roots");

const MODES: Record<string, Pick<ServerUrl, "tls" | "otherwise">> = {
  "disable": { tls: "never" },
  "allow": { tls: "never", otherwise: "always" },
  "prefer": { tls: "if offered", otherwise: "never" },
  "require": { tls: "always" },
  "verify-ca": { tls: "always" },
  "verify-full": { tls: "always" },
};

/** They tune what is fixed here, or what is not spoken here. */
const IGNORED =
  /^(?:keepalives\w*|tcp_user_timeout|sslcompression|load_balance_hosts|krbsrvname|gss(?:lib|delegation))$/;
/** Going on without one of these would do less than the URL asks for. */
const UNSUPPORTED = ["sslcrl", "sslcrldir", "requirepeer", "service", "passfile"];

export function readServerUrl(url: string, env: (name: string) => string | undefined = Deno.env.get): ServerUrl {
  const [, place, query = ""] = url.match(/^([^?]*)(?:\?(.*))?$/s)!;
  // Unlike in a form, + is no space.
  const options = new Map(
    query.split("&").filter(Boolean).map((pair) =>
      pair.match(/^([^=]*)=?(.*)$/s)!.slice(1).map((text) => unescape(text)) as [string, string]
    ),
  );
  const take = (name: string): string | undefined => {
    const value = options.get(name) || env(`PG${name.replaceAll("_", "").toUpperCase()}`);
    options.delete(name);
    return value || undefined;
  };
  const file = (name: string, standard: string, given = take(name)): string | undefined => {
    const path = given ?? join(homedir(), ".postgresql", standard);
    try {
      return given || existsSync(path) ? readFileSync(path, "utf8") : undefined;
    } catch (error) {
      throw new Error(`${name} cannot be read: ${causeOf(error)}`);
    }
  };

  const refused = UNSUPPORTED.find((name) => options.get(name) || (name.startsWith("ssl") && take(name)));
  if (refused) throw new Error(`its option ${refused} is not supported`);
  if (take("gssencmode") === "require") throw new Error("gssencmode=require is not supported");

  const rootFile = take("sslrootcert");
  // Release 0.1 left `ssl=true` to the driver, which checks the certificate in full.
  const ssl = options.get("ssl");
  if (ssl && !options.has("sslmode")) options.set("sslmode", { true: "verify-full", false: "disable" }[ssl] ?? ssl);
  const mode = take("sslmode") ?? (rootFile === "system" ? "verify-full" : "prefer");
  if (!Object.hasOwn(MODES, mode)) throw new Error(`sslmode must be one of ${Object.keys(MODES).join(", ")}`);
  if (rootFile === "system" && mode !== "verify-full") {
    throw new Error(`sslrootcert=system needs sslmode=verify-full, not ${mode}`);
  }
  const secure = mode !== "disable";
  const ownRoots = secure && rootFile !== "system" ? file("sslrootcert", "root.crt", rootFile) : undefined;
  const roots = ownRoots ?? (mode.startsWith("verify") ? SYSTEM : undefined);
  const cert = secure ? file("sslcert", "postgresql.crt") : undefined;
  const key = cert && file("sslkey", "postgresql.key");
  if (cert && !key) throw new Error("sslcert needs its key in sslkey");
  const direct = take("sslnegotiation") === "direct";
  if (direct && MODES[mode].tls !== "always") throw new Error("sslnegotiation=direct needs sslmode=require or more");

  const read: Omit<ServerUrl, "forDriver"> = {
    ...MODES[mode],
    direct,
    roots,
    // Anyone can get a certificate under the system's roots, so there only the name proves anything.
    checksName: mode === "verify-full" || roots === SYSTEM,
    sendsName: take("sslsni") !== "0",
    client: cert && key ? { cert, key, passphrase: take("sslpassword") } : undefined,
    minVersion: take("ssl_min_protocol_version"),
    maxVersion: take("ssl_max_protocol_version"),
    address: take("hostaddr"),
    connectSeconds: Math.max(0, Number(options.get("connect_timeout") ?? env("PGCONNECT_TIMEOUT") ?? 5)),
  };
  // With a host among the options, the driver would overlook the port before them.
  const port = place.match(/:(\d+)(?:\/[^@]*)?$/)?.[1];
  if (port && options.has("host")) options.getOrInsert("port", port);
  options.getOrInsert("application_name", env("PGAPPNAME") ?? take("fallback_application_name") ?? "crabtrap");
  const passed = [...options].filter(([name]) => !/^(?:ssl|fallback_)/.test(name) && !IGNORED.test(name));
  return { ...read, forDriver: `${place}?${new URLSearchParams(passed)}` };
}
