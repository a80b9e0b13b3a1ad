/** The working folder's git remote. Its text may be a stranger's, so only a plain host and path are taken from it. */
import { outputOf } from "./own_programs.ts";

export interface Remote {
  /** With its port, if it has one. */
  host: string;
  /** Such as `acme/app.git`. */
  path: string;
}

const HOST = String.raw`[a-z\d][a-z\d.-]*\.[a-z]+`;
const PATH = String.raw`(?<path>\w[\w.-]*(?:/[\w~][\w.-]*)*)/?$`;
const FORMS = [
  new RegExp(String.raw`^https://(?:[^/@]*@)?(?<host>${HOST}(?::\d{1,4})?)/${PATH}`, "i"),
  new RegExp(String.raw`^ssh://(?:[^/@]*@)?(?<host>${HOST})(?::\d+)?/${PATH}`, "i"),
  new RegExp(String.raw`^(?:[^/@:]*@)?(?<host>${HOST}):${PATH}`, "i"),
];

export function readRemote(url: string): Remote | undefined {
  const groups = FORMS.map((form) => form.exec(url)?.groups).find(Boolean);
  return groups && { host: groups.host.toLowerCase(), path: groups.path };
}

/** `origin`, or else the first. Reading a setting is the one thing that git does without any hook or helper. */
export async function folderRemote(): Promise<Remote | undefined> {
  const listed = await outputOf(["git", "-C", Deno.cwd(), "config", "--local", "--get-regexp", "^remote\\..*\\.url$"]);
  const [, url] = listed?.match(/^remote\.origin\.url (.*)/m) ?? listed?.match(/ (.*)/) ?? [];
  return url ? readRemote(url) : undefined;
}
