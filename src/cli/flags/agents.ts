/** The commands that put an agent behind the proxy. */
import { type Command, InvalidArgumentError, Option } from "commander";
import { examples, format, type Lazily, noProxy, repeated } from "./parts.ts";

export function addAgentCommands(program: Command, lazily: Lazily): void {
  program.command("run").description("run one command behind its own proxy")
    .usage("[options] -- <command...>")
    .argument("<command...>")
    .option(
      "--policy <file>",
      "the agent's policy (default: yours for this command in this folder, drafted on first use)",
      namedFile,
    )
    .option("--task <text>", "what this job is for; the judge reads it")
    .addOption(noProxy())
    .option("--no-isolate", "run without the sandbox, so that only variables send the command through the proxy")
    .option("--publish <port>", "let this machine's loopback reach a port in the sandbox; may repeat", repeated)
    .addHelpText(
      "after",
      examples(
        "crabtrap run -- claude",
        "crabtrap run --policy agent.yaml -- python agent.py",
        "crabtrap run --policy agent.yaml --publish 3000 -- npm run dev",
      ),
    )
    .action(lazily(() => import("../run.ts")));

  program.command("allow").description("change a policy so that it lets a denied request through, and reload it")
    .argument("[id]", "the denial's id, or its last six or more characters")
    .option("--last", "the latest denial that is not quiet")
    .option("--dry-run", "only print the change")
    .option("--policy <file>", "change this file, in place of the one that decided")
    .addOption(format("text", "json").default("text"))
    .addHelpText("after", examples("crabtrap allow --last", "crabtrap allow 5f3a9c1e --dry-run"))
    .action(lazily(() => import("../allow.ts")));

  program.command("reload").description("have every run and serve of this home read its policy again")
    .addOption(format("text", "json").default("text"))
    .action(lazily(() => import("../reload.ts")));

  program.command("presets").description("list the presets, or print one as the rules that it stands for")
    .argument("[name]")
    .addOption(format("text", "json").default("text"))
    .action(lazily(() => import("../presets.ts")));

  program.command("dashboard").description("show this home's runs and approvals, with no proxy of its own")
    .option("--admin <address>", "where the dashboard and the admin API listen", "127.0.0.1:8081")
    .action(lazily(() => import("../dashboard.ts")));

  program.command("serve").description("run the proxy; SIGHUP reloads the policies")
    .requiredOption("--policy <path>", "a policy file or a folder of them; may repeat", repeated)
    .option("--listen <address>", "where agents connect", "127.0.0.1:8080")
    .option("--admin <address>", "where the dashboard and the admin API listen, or off", "127.0.0.1:8081")
    .addOption(
      new Option("--retain <time>", "delete unlabelled records older than this, such as 90d").env("CRABTRAP_RETAIN"),
    )
    .addOption(
      new Option("--format <format>", "print each decision (default: text, on a terminal)").choices(["text", "json"]),
    )
    .addHelpText("after", examples("crabtrap serve --policy agent.yaml"))
    .action(lazily(() => import("../serve.ts")));

  program.command("env").description("print the shell exports that send an agent through a running proxy")
    .option("--proxy <url>", "where the proxy listens", "http://127.0.0.1:8080")
    .option(
      "--policy <file>",
      "the agent's policy, for its name and placeholders; with a token, the proxy can give those",
    )
    .addOption(noProxy())
    .addHelpText(
      "after",
      examples(
        'eval "$(crabtrap env)"',
        "CRABTRAP_AGENT_TOKEN=… crabtrap env --proxy http://proxy.example.com:8080 --ca-cert ca.pem",
      ),
    )
    .action(lazily(() => import("../env.ts")));

  program.command("token").description("make an agent token, and print the line for the policy's tokens")
    .addOption(format("text", "json").default("text"))
    .action(lazily(() => import("../token.ts")));

  program.command("ca").description("manage the certificate authority")
    .command("init").description("create the CA, and print how to trust it")
    .option("--force", "replace the CA that is there")
    .action(lazily(() => import("../ca_init.ts")));

  program.command("doctor").description(
    "check the CA, the journal, the database, the running proxies and, with one real call, the judge",
  )
    .addOption(format("text", "json").default("text"))
    .action(lazily(() => import("../doctor.ts")));
}

/** An unset variable in a script must not pass for "no policy". */
function namedFile(path: string): string {
  if (!path) throw new InvalidArgumentError("It must name a file.");
  return path;
}
