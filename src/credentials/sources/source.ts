/** Where a secret's value comes from. Each kind is one `Source`, whose code is loaded when it is first asked. */
import { causeOf } from "../../errors.ts";
import { lazyImport } from "../../lazily.ts";

const CODE = {
  command: lazyImport(() => import("./command.ts")),
  oauth: lazyImport(() => import("./oauth.ts")),
  gitHubApp: lazyImport(() => import("./github_app.ts")),
  google: lazyImport(() => import("./google.ts")),
  aws: lazyImport(() => import("./aws.ts")),
};

/** A shorter value would turn up by chance in ordinary text. */
const MIN_LENGTH = 8;
const MAX_LENGTH = 16 * 1024;
const FILE_REFRESH_MS = 60_000;
const AWS_REFRESH_MS = 15 * 60_000;

export interface Credential {
  value: string;
  /** In milliseconds since 1970. */
  expires?: number;
  /** For AWS, whose secret key is the `value`. */
  keyId?: string;
  sessionToken?: string;
  /** What it was bought with, which must not leave either. */
  kept?: [name: string, value: string][];
}

export interface SecretSource {
  fetch(): Promise<Credential>;
  /** After this long, a value is not used again. */
  refreshMs?: number;
}

export interface OAuthSettings {
  token_url: string;
  client_id: string;
  /** These two name variables. */
  client_secret?: string;
  refresh_token?: string;
  scopes: string[];
  parameters?: Record<string, string>;
}

export interface GitHubAppSettings {
  app_id: string;
  installation_id: string;
  key_file: string;
  api_url: string;
  /** As `owner/name`. Without any, the token is for the whole installation. */
  repositories: string[];
  permissions?: Record<string, string>;
}

/** Every path in it is absolute. */
export interface SourceSettings {
  file?: string;
  command?: string[];
  /** The files that the command names by a relative path. */
  scripts?: string[];
  /** In milliseconds. */
  refresh?: number;
  oauth?: OAuthSettings;
  github_app?: GitHubAppSettings;
  google?: { key_file: string; scopes: string[]; subject?: string };
  aws?: { profile?: string };
}

export interface Surroundings {
  /** What placeholders are derived from. */
  key: Uint8Array;
  /** For what must survive a restart. */
  folder: string;
  /** The parent proxy for a call of our own. */
  parentFor(url: string): Promise<string | undefined>;
  warn(text: string): void;
}

export const variable = (name?: string): string | undefined => name && Deno.env.get(name)?.trim() || undefined;

export function sourceFor(settings: SourceSettings, around: Surroundings): SecretSource {
  const { file, command, oauth, github_app, google, aws, refresh } = settings;
  const source = (fetch: SecretSource["fetch"], refreshMs?: number): SecretSource => ({
    fetch,
    refreshMs: refresh ?? refreshMs,
  });
  if (file) return source(async () => ({ value: (await Deno.readTextFile(file)).trim() }), FILE_REFRESH_MS);
  if (command) return source(async () => (await CODE.command()).fromCommand(command));
  if (oauth) return source(async () => (await CODE.oauth()).fromOAuth(oauth, around));
  if (github_app) return source(async () => (await CODE.gitHubApp()).fromGitHubApp(github_app, around));
  if (google) return source(async () => (await CODE.google()).fromGoogle(google, around));
  return source(async () => awsVariables(aws!) ?? (await CODE.aws()).fromAws(aws!), AWS_REFRESH_MS);
}

function awsVariables({ profile }: { profile?: string }): Credential | undefined {
  const [keyId, value, sessionToken] = ["ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "SESSION_TOKEN"].map((name) =>
    variable(`AWS_${name}`)
  );
  return !profile && keyId && value ? { keyId, value, sessionToken } : undefined;
}

/** What can be known of a secret without running a command or asking a server. */
export function valuesAtHand(secret: SourceSettings & { name: string; value?: string }): Partial<Credential> {
  const { name, value, file, command, oauth, github_app, google, aws } = secret;
  if (aws) return awsVariables(aws) ?? {};
  if (file) return whyUnreadable(file) ? {} : { value: Deno.readTextFileSync(file).trim() };
  if (!oauth) return command || github_app || google ? {} : { value: value ?? variable(name) };
  return {
    kept: [oauth.client_secret, oauth.refresh_token].flatMap((name) => name ? [[name, variable(name) ?? ""]] : []),
  };
}

/** What is wrong for good, as the end of a sentence. A `file` may yet be written, by a vault's agent say. */
export function whyUnusable({ oauth, github_app, google }: SourceSettings): string | undefined {
  const unset = [oauth?.client_secret, oauth?.refresh_token].find((name) => name && !variable(name));
  if (unset) return `needs ${unset}, which is not set in crabtrap's environment`;
  const keyFile = (github_app ?? google)?.key_file;
  const why = keyFile && whyUnreadable(keyFile);
  return why && `needs ${keyFile}, which cannot be read: ${why}`;
}

function whyUnreadable(path: string): string | undefined {
  try {
    if (!Deno.statSync(path).isFile) return "it is not a file";
    Deno.openSync(path).close();
  } catch (error) {
    return causeOf(error);
  }
}

export function faultOf(value: string): string | undefined {
  if (!value) return "is not set in crabtrap's environment";
  if (value.length < MIN_LENGTH) return `is shorter than ${MIN_LENGTH} characters`;
  if (value.length > MAX_LENGTH) return `is longer than ${MAX_LENGTH} characters`;
  if (/[^ -~]/.test(value)) return "has a character that no header can carry";
}
