/** The registries that the user's package managers use, by the user's own settings and never by the folder's. */
import { readdir, readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { outputOf, ownVariables } from "./own_programs.ts";
import { baseUrl } from "./parameters.ts";

/** Only pip's own code says where its default index keeps its files. */
const ASK_PIP = `
from pip._internal.commands import create_command
from pip._internal.models.index import PyPI
options, _ = create_command("install").parse_args([])
urls = [options.index_url, *options.extra_index_urls]
print(*urls, *(["https://" + PyPI.file_storage_domain] if PyPI.simple_url in map(lambda url: url.rstrip("/"), urls) else []))`;

const urlsIn = (text: string = ""): string[] => text.match(/https?:\/\/[^\s"'<>,|]+/g) ?? [];
const textOf = (...path: string[]): Promise<string> => readFile(join(...path), "utf8").catch(() => "");
const withoutComments = (toml: string): string => toml.replace(/^\s*#.*/gm, "");

async function npm(): Promise<string[]> {
  const settings = await outputOf(["npm", "config", "list", "--long"], { npm_config_update_notifier: "false" });
  return urlsIn(settings?.match(/^(?:@\S+:)?registry = .*/gm)?.join("\n"));
}

/** An index's files lie beside it, not under it, so what holds the index is taken. */
async function pip({ UV_DEFAULT_INDEX, UV_INDEX_URL, XDG_CONFIG_HOME }: Record<string, string>): Promise<string[]> {
  const uv = withoutComments(await textOf(XDG_CONFIG_HOME || join(homedir(), ".config"), "uv", "uv.toml"));
  const indexes = uv.match(/^\s*(?:index-)?url\s*=.*/gm) ?? [];
  const said = [await outputOf(["python3", "-I", "-c", ASK_PIP]), UV_DEFAULT_INDEX, UV_INDEX_URL, ...indexes];
  return urlsIn(said.join("\n")).map((url) => /^(.+)\/\+?simple\/?$/.exec(url)?.[1] ?? originOf(url));
}

/** cargo has no command that names its registries. Each index that it has used says where its crates are. */
async function cargo({ CARGO_HOME = join(homedir(), ".cargo") }: Record<string, string>): Promise<string[]> {
  const settings = withoutComments(await textOf(CARGO_HOME, "config.toml") + await textOf(CARGO_HOME, "config"));
  const found = urlsIn(settings.match(/["']sparse\+.*/g)?.join("\n"));
  const indexes = join(CARGO_HOME, "registry", "index");
  for (const name of await readdir(indexes).catch(() => [])) {
    const [downloads] = urlsIn(/"dl"\s*:\s*("[^"]*")/.exec(await textOf(indexes, name, "config.json"))?.[1]);
    const host = name.replace(/-[\da-f]+$/, "");
    const listed = found.some((url) => URL.parse(url)?.hostname === host);
    if (!downloads || (!listed && settings.includes("replace-with"))) continue;
    found.push(originOf(downloads), ...listed ? [] : [`https://${host}`]);
  }
  return found;
}

async function go(): Promise<string[]> {
  const [proxies, sums = "off"] =
    (await outputOf(["go", "env", "GOPROXY", "GOSUMDB"], { GOTOOLCHAIN: "local" }))?.split("\n") ?? [];
  const [sumsUrl = `https://${sums.split("+")[0]}`] = urlsIn(sums);
  return [...urlsIn(proxies), ...["off", ""].includes(sums) ? [] : [sumsUrl]];
}

async function maven(): Promise<string[]> {
  const settings = (await textOf(homedir(), ".m2", "settings.xml")).replace(/<!--[^]*?-->/g, "");
  return urlsIn(settings.match(/<url>[^<]*/g)?.join("\n"));
}

const originOf = (url: string): string => URL.parse(url)?.origin ?? "";

/** For each package preset that has any. A URL's login is left out. */
export async function ownRegistries(): Promise<[preset: string, registries: URL[]][]> {
  const variables = ownVariables();
  const found = await Promise.all(
    Object.entries({ npm, pip, cargo, go, maven }).map(async ([preset, ask]): Promise<[string, URL[]]> => {
      const plain = (await ask(variables)).flatMap((text) => URL.parse(text) ?? [])
        .flatMap(({ origin, pathname }) => baseUrl.safeParse(origin + pathname).data ?? []);
      return [preset, [...new Set(plain)].map((text) => new URL(text))];
    }),
  );
  return found.filter(([, registries]) => registries.length > 0);
}
