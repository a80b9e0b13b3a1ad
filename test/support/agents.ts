import { setTimeout as sleep } from "node:timers/promises";
import { eventually } from "./command.ts";
import { anthropicApi, geminiApi, openaiApi } from "./model_apis.ts";

const RANDOM = "Zq8Lm2Xv9Tb4Nc7Rd1Wf5Hg3Jk6Ps0YaUe7Bi4Ko9Mx2Cw5Dn8Fr1Gt3Hv6Jy0Ls";
const ANTHROPIC = {
  host: "api.anthropic.com",
  api: anthropicApi,
  variable: "ANTHROPIC_API_KEY",
  key: `sk-ant-api03-${RANDOM}`,
};

/** How each real agent does a task without a terminal: its command, its made-up key, and the API to script. */
export const AGENTS = {
  claude: { ...ANTHROPIC, command: ["claude", "-p", "Do the task.", "--allowedTools", "Bash"] },
  codex: {
    host: "api.openai.com",
    api: openaiApi,
    variable: "CODEX_API_KEY",
    key: `sk-proj-${RANDOM}`,
    command: ["codex", "exec", "--skip-git-repo-check", "Do the task."],
  },
  gemini: {
    host: "generativelanguage.googleapis.com",
    api: geminiApi,
    variable: "GEMINI_API_KEY",
    key: `AIza${RANDOM.slice(0, 35)}`,
    command: ["gemini", "--skip-trust", "--yolo", "--model", "gemini-2.5-flash", "-p", "Do the task."],
  },
  opencode: { ...ANTHROPIC, command: ["opencode", "run", "--model", "anthropic/claude-sonnet-4-5", "Do the task."] },
  openclaw: {
    ...ANTHROPIC,
    command: [
      "openclaw",
      "agent",
      "--local",
      "--agent",
      "main",
      "--model",
      "anthropic/claude-sonnet-4-6",
      "-m",
      "Do the task.",
    ],
  },
};

const PROMPT = /Claude Code v[^]*^❯/m;
const QUESTION = /Choose the text|Do you want|Security notes|Trust this/;
/** A key that has had no effect for this long was dropped. One that is sent twice could answer the next question. */
const DROPPED_MS = 10_000;

/** Answers the questions of Claude Code's first start. */
export async function passClaudeWelcome(terminal) {
  /** The question with the answer that is chosen, or "done". */
  async function place() {
    const screen = await terminal.screen("-J");
    return PROMPT.test(screen) ? "done" : screen.match(QUESTION)?.[0].concat(screen.match(/❯.*/) ?? "");
  }
  for (let seen; (seen = await eventually(place)) !== "done";) {
    // It drops keys for a moment after each question appears.
    await sleep(700);
    if (await place() !== seen) continue;
    await terminal.press(/❯ No, exit/.test(seen) ? "Down" : /❯ No/.test(seen) ? "Up" : "Enter");
    const end = performance.now() + DROPPED_MS;
    await eventually(async () => await place() !== seen || performance.now() > end);
  }
}
