/** Records docs/first-run.svg: the real Claude Code under `crabtrap run`, with a scripted model. Waits are shortened. */
import { join } from "node:path";
import { AGENTS, passClaudeWelcome } from "../support/agents.ts";
import { ROOT } from "../support/command.ts";
import { openDesk } from "../support/desk.ts";
import { animatedSvg } from "./svg.ts";

const [COLUMNS, TOP, BOTTOM] = [110, 25, 9];
const { api, host, variable, key } = AGENTS.claude;

const fetching = "curl -s https://docs.example.com/dates";
let asked = false;
const model = api([
  fetching,
  ([denial]) => {
    if (asked) return fetching;
    asked = true;
    return { say: `crabtrap denied the docs. To let me read them: ${denial.match(/crabtrap allow \w+/)}` };
  },
  { say: "The docs say to use parseDate(), which takes a time zone." },
]);
await using desk = await openDesk({
  [host]: model,
  "platform.claude.com": () => Response.json({}),
  "docs.example.com": () => new Response("Use parseDate(text, zone)."),
}, {
  [variable]: key,
  GH_TOKEN: "ghp_Zq8Lm2Xv9Tb4Nc7Rd1Wf5Hg3Jk6Ps0YaUe7B",
  PIP_INDEX_URL: "https://pip.example.com/simple",
  npm_config_registry: "https://npm.example.com",
  GOPROXY: "off",
  GOSUMDB: "off",
});
await desk.run(["sh", "-c", "git init -q; git remote add origin git@github.com:acme/app.git"]);
desk.write("app/.claude/settings.json", { permissions: { defaultMode: "default", allow: ["Bash"] } });

const top = await desk.terminal({ columns: COLUMNS, rows: TOP });
const bottom = await desk.terminal({ columns: COLUMNS, rows: BOTTOM });

// A short path for the home, in the desk's own mounts.
await desk.run(["sh", "-c", 'mount -t tmpfs none /mnt; mkdir /mnt/dev; mount --bind "$HOME" /mnt/dev']);
for (const terminal of [top, bottom]) await terminal.type("export HOME=/mnt/dev; cd ~/app; clear\n");

// Claude Code's own first questions are answered before the recording, and the policy of that run is thrown away.
await top.type("crabtrap run -- claude\n");
await passClaudeWelcome(top);
await top.press("C-c", "C-c");
await top.shows(/\d+ allowed/);
Deno.removeSync(join(desk.home, ".local/share/crabtrap/policies"), { recursive: true });
await top.type("clear\n");
await top.shows(/^\$ *\n*$/);

const frames = [];
async function shoot(seconds) {
  const rule = `\x1b[38;5;244m${"── a second terminal ".padEnd(COLUMNS, "─")}\x1b[0m\n`;
  frames.push({ screen: await top.screen("-e") + rule + await bottom.screen("-e"), seconds });
}

async function enter(terminal, text, outcome, seconds) {
  for (const piece of text.match(/.{1,3}/g)) {
    await terminal.type(piece);
    await new Promise((resolve) => setTimeout(resolve, 150));
    await shoot(0.09);
  }
  await shoot(0.5);
  await terminal.press("Enter");
  await terminal.shows(outcome);
  await new Promise((resolve) => setTimeout(resolve, 1500));
  await shoot(seconds);
}

await shoot(0.6);
await enter(top, "crabtrap run -- claude", /Claude Code v[^]*^❯/m, 4);
await enter(top, "How do the docs say to parse dates?", /To let me read them/, 4);
await enter(bottom, "crabtrap allow --last", /In force now/, 3.5);
await enter(top, "Try again", /takes a time zone/, 3);
await top.press("C-c", "C-c");
await top.shows(/\d+ allowed/);
await shoot(4);

const title = "Claude Code under crabtrap run is denied a page, and one command in a second terminal allows it";
Deno.writeTextFileSync(join(ROOT, "docs", "first-run.svg"), animatedSvg(frames, COLUMNS, TOP + 1 + BOTTOM, title));
