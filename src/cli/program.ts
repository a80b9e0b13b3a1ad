/** The commands and their flags. Each command's code is loaded only when it is called. */
import { Argument, Command, CommanderError, Option } from "commander";
import process from "node:process";
import config from "../../deno.json" with { type: "json" };
import { UserError } from "../errors.ts";
import { ROLES } from "../people/roles.ts";
import { trustRoots } from "../upstream/trust.ts";
import { notice } from "./output.ts";
import { settingOptions, withDefaults } from "./settings.ts";

/** A command takes its settings and flags as one object, then its arguments. It may return an exit code. */
type CommandModule = { default: (options: never, args: string[]) => Promise<number | void> };

export async function main(args: string[]): Promise<number> {
  let exitCode = 0;
  const program = describeProgram((load) => async (...given) => {
    const command = given.at(-1) as Command;
    const options = withDefaults(command.optsWithGlobals());
    trustRoots(options.upstreamCa);
    const { default: run } = await load();
    exitCode = await run(options as never, command.args) ?? 0;
  });
  // A reader such as `head` may leave early, which is no failure.
  process.stdout.on("error", () => Deno.exit(0));
  try {
    await program.parseAsync(args, { from: "user" });
    return exitCode;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
    notice(error instanceof UserError ? error.message : Deno.inspect(error));
    return 2;
  }
}

const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];
const format = (...formats: string[]): Option => new Option("--format <format>", "how to print").choices(formats);
/** Commander would read a flag that begins with `no-` as the negation of another. */
const noProxy = (): Option =>
  Object.assign(new Option("--no-proxy <hosts>", "your own local servers, to reach directly; separated by commas"), {
    negate: false,
  });
const examples = (...lines: string[]): string => `\nExamples:\n${lines.map((line) => `  ${line}`).join("\n")}`;

const choosing = (command: Command): Command =>
  command
    .option("--since <time>", "from this time: 90s, 30m, 12h, 3d, 2w or an ISO date")
    .option("--until <time>", "up to this time")
    .option("--agent <name>", "of this agent");
const overTraffic = (command: Command): Command =>
  choosing(command).option("--from <file>", "read a traffic file in place of the audit log");

function describeProgram(lazily: (load: () => Promise<CommandModule>) => (...given: unknown[]) => Promise<void>) {
  const program = new Command("crabtrap")
    .description("A proxy that decides and logs every HTTP request of an AI agent.")
    .version(config.version)
    .configureHelp({ showGlobalOptions: true })
    .exitOverride();
  for (const option of settingOptions()) program.addOption(option);

  program.command("ca").description("manage the certificate authority")
    .command("init").description("create the CA, and print how to trust it")
    .option("--force", "replace the CA that is there")
    .action(lazily(() => import("./ca_init.ts")));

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
    .action(lazily(() => import("./serve.ts")));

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
    .action(lazily(() => import("./run.ts")));

  program.command("inside", { hidden: true }).action(lazily(() => import("../sandbox/inside.ts")));

  program.command("env").description("print the shell exports that send an agent through a running proxy")
    .option("--proxy <url>", "where the proxy listens", "http://127.0.0.1:8080")
    .option("--policy <file>", "the agent's policy, for its name")
    .addOption(noProxy())
    .addHelpText("after", examples('eval "$(crabtrap env)"', "CRABTRAP_AGENT_TOKEN=… crabtrap env --policy agent.yaml"))
    .action(lazily(() => import("./env.ts")));

  program.command("check").description("validate a policy and run its tests, or decide one request without sending it")
    .argument("[method]").argument("[url]")
    .requiredOption("--policy <path>", "a policy file, or a folder of them")
    .option("-H, --header <header>", 'a header, as "Name: value"; may repeat', repeated)
    .option("-d, --data <body>", "the body, or @file; may repeat", repeated)
    .option("--strict", "fail a test that needs a judge when there is none")
    .addOption(format("text", "json").default("text"))
    .addHelpText(
      "after",
      examples(
        "crabtrap check --policy agent.yaml",
        "crabtrap check --policy agent.yaml GET https://api.github.com/user",
      ),
    )
    .action(lazily(() => import("./check.ts")));

  choosing(program.command("audit").description("list logged requests, oldest first"))
    .option("--decision <decision>", "allow, deny or ask")
    .option("--method <method>", "with this method")
    .option("--url <text>", "whose URL holds this text")
    .option("--limit <count>", "only the last so many (default: 50 as text, otherwise all)")
    .option("--follow", "keep printing requests as they are logged")
    .option("--no-bodies", "leave bodies out")
    .addOption(format("text", "json", "csv").default("text"))
    .addHelpText(
      "after",
      examples("crabtrap audit --decision deny --since 1h", "crabtrap audit --format json > traffic.jsonl"),
    )
    .action(lazily(() => import("./audit.ts")));

  program.command("label").description("record what the right decision for a logged request was")
    .argument("<id>", "the request's id")
    .addArgument(new Argument("<decision>").choices(["allow", "deny"]))
    .action(lazily(() => import("./label.ts")));

  overTraffic(
    program.command("stats").description(
      "what an agent does all day: volume, the judge's cost, top endpoints, denials and noise",
    ),
  )
    .addOption(format("text", "json").default("text"))
    .action(lazily(() => import("./stats.ts")));

  overTraffic(program.command("build-policy").description("draft a policy from traffic"))
    .option("--base <file>", "a policy in use, to improve")
    .option("--out <file>", "where to write the draft (default: stdout)")
    .addHelpText("after", examples("crabtrap build-policy --since 3d --out new.yaml"))
    .action(lazily(() => import("./build_policy.ts")));

  overTraffic(program.command("eval").description("replay traffic against a draft, and report what changes"))
    .requiredOption("--draft <file>", "the policy to try")
    .option("--base <file>", "compare with this policy's answers, and list what the draft widens")
    .option("--method <method>", "only requests with this method")
    .option("--url <text>", "only requests whose URL holds this text")
    .addOption(
      new Option("--original <decision>", "only requests that were decided so").choices(["allow", "deny", "ask"]),
    )
    .addOption(
      new Option("--agreement <kind>", "only requests that stay the same, or that change").choices(["same", "changed"]),
    )
    .addOption(
      new Option("--group-by <field>", "count the results by this field").choices([
        "endpoint",
        "host",
        "method",
        "url",
        "original",
        "decision",
        "agreement",
        "decided_by",
        "rule",
      ]),
    )
    .option("--rejudge", "ask the judge again, where a recorded verdict could be reused")
    .option("--fail-on <kinds>", "exit with 1 only for some of: allowed, denied, asked, widened, labels, tests, errors")
    .addOption(format("text", "json", "markdown", "junit").default("text"))
    .addHelpText("after", examples("crabtrap eval --draft new.yaml --since 3d"))
    .action(lazily(() => import("./eval.ts")));

  program.command("approvals").description("list the requests that wait for a person")
    .addOption(format("text", "json").default("text"))
    .action(lazily(() => import("./approvals.ts")));

  program.command("approve").description("let a waiting request through, once").argument("<id>")
    .action(lazily(async () => ({ default: (await import("./approve.ts")).answering("approved") })));

  program.command("reject").description("refuse a waiting request").argument("<id>")
    .action(lazily(async () => ({ default: (await import("./approve.ts")).answering("rejected") })));

  const user = program.command("user").description("manage who may use the dashboard and the admin API");
  const userAction = (name: keyof typeof import("./user.ts")) =>
    lazily(async () => ({ default: (await import("./user.ts"))[name] }));
  user.command("add").description("add a user, and print their token").argument("<name>")
    .addOption(new Option("--role <role>", "what they may do").choices(ROLES).makeOptionMandatory())
    .option("--agent <name>", "limit them to this agent; may repeat", repeated)
    .action(userAction("add"));
  user.command("list").description("list the users").addOption(format("text", "json").default("text"))
    .action(userAction("list"));
  user.command("token").description("revoke a user's token, and print a new one").argument("<name>")
    .action(userAction("token"));
  user.command("remove").description("remove a user").argument("<name>").action(userAction("remove"));

  program.command("changes").description("list what people changed, oldest first")
    .option("--limit <count>", "only the last so many (default: 50)")
    .addOption(format("text", "json").default("text"))
    .action(lazily(() => import("./changes.ts")));

  program.command("token").description("make an agent token, and print the line for the policy's tokens")
    .addOption(format("text", "json").default("text"))
    .action(lazily(() => import("./token.ts")));

  program.command("doctor").description("check the CA, the journal, the database and, with one real call, the judge")
    .addOption(format("text", "json").default("text"))
    .action(lazily(() => import("./doctor.ts")));

  return program;
}
