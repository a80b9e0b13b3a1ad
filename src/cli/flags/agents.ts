/** The commands that put an agent behind the proxy. */
import { type Command, Option } from "commander";
import { examples, format, type Lazily, noProxy, repeated } from "./parts.ts";

export function addAgentCommands(program: Command, lazily: Lazily): void {
  program.command("run").description("run one command behind its own proxy")
    .usage("--policy <file> [options] -- <command...>")
    .argument("<command...>")
    .requiredOption("--policy <file>", "the agent's policy")
    .addOption(noProxy())
    .option("--no-isolate", "run without the sandbox, so that only variables send the command through the proxy")
    .option("--publish <port>", "let this machine's loopback reach a port in the sandbox; may repeat", repeated)
    .addHelpText(
      "after",
      examples(
        "crabtrap run --policy agent.yaml -- python agent.py",
        "crabtrap run --policy agent.yaml --publish 3000 -- npm run dev",
      ),
    )
    .action(lazily(() => import("../run.ts")));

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
    .option("--policy <file>", "the agent's policy, for its name")
    .addOption(noProxy())
    .addHelpText("after", examples('eval "$(crabtrap env)"', "CRABTRAP_AGENT_TOKEN=… crabtrap env --policy agent.yaml"))
    .action(lazily(() => import("../env.ts")));

  program.command("token").description("make an agent token, and print the line for the policy's tokens")
    .addOption(format("text", "json").default("text"))
    .action(lazily(() => import("../token.ts")));

  program.command("ca").description("manage the certificate authority")
    .command("init").description("create the CA, and print how to trust it")
    .option("--force", "replace the CA that is there")
    .action(lazily(() => import("../ca_init.ts")));

  program.command("doctor").description("check the CA, the journal, the database and, with one real call, the judge")
    .addOption(format("text", "json").default("text"))
    .action(lazily(() => import("../doctor.ts")));

  program.command("inside", { hidden: true }).action(lazily(() => import("../../sandbox/inside.ts")));
}
