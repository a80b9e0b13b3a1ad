import { existsSync } from "node:fs";
import { findProgram, start } from "./command.ts";
import { freePort } from "./ports.ts";

const MODEL = Deno.env.get("CRABTRAP_TEST_MODEL");

export const MISSING_LLAMA = !findProgram("llama-server")
  ? "llama-server"
  : !(MODEL && existsSync(MODEL)) && "a GGUF model in CRABTRAP_TEST_MODEL";

/** A real llama-server on loopback. `env` points crabtrap's judge at it. */
export async function startLlama() {
  const port = freePort();
  // One thread, since threads that wait for each other crawl while other tests hold the cores.
  const server = start([
    "llama-server",
    "-m",
    MODEL,
    "--host",
    "127.0.0.1",
    "--port",
    `${port}`,
    "-t",
    "1",
    "-np",
    "1",
    "-c",
    "4096",
  ], { env: { MKL_NUM_THREADS: "1" } });
  await server.printed(/server is listening/);
  return {
    env: {
      CRABTRAP_LLM_URL: `http://127.0.0.1:${port}/v1`,
      CRABTRAP_LLM_MODEL: "local",
      CRABTRAP_LLM_OPTIONS: JSON.stringify({ temperature: 0, repeat_penalty: 1.2 }),
      CRABTRAP_JUDGE_TIMEOUT: "180",
    },
    [Symbol.asyncDispose]: server[Symbol.asyncDispose],
  };
}
