/** The commands that write and try policies. */
import { type Command, Option } from "commander";
import { examples, format, type Lazily, notes, overTraffic, repeated } from "./parts.ts";

export function addPolicyCommands(program: Command, lazily: Lazily): void {
  program.command("check").description("validate a policy and run its tests, or decide one request without sending it")
    .argument("[method]").argument("[url]")
    .requiredOption("--policy <path>", "a policy file, or a folder of them")
    .option("-H, --header <header>", 'a header, as "Name: value"; may repeat', repeated)
    .option("-d, --data <body>", "the body, or @file; may repeat", repeated)
    .option("--data-binary <body>", "the same, with a file's bytes as they are", repeated)
    .option("--after <request>", 'what the job was allowed before, as "METHOD URL"; may repeat', repeated)
    .option("--task <text>", "the job's task, which the judge reads")
    .option("--strict", "fail a test that needs a judge when there is none")
    .addOption(format("text", "json").default("text"))
    .addHelpText("after", notes("It exits with 1 if a test fails, or if the one request is not allowed."))
    .addHelpText(
      "after",
      examples(
        "crabtrap check --policy agent.yaml",
        "crabtrap check --policy agent.yaml GET https://api.github.com/user",
      ),
    )
    .action(lazily(() => import("../check.ts")));

  overTraffic(program.command("build-policy").description("draft a policy from traffic"))
    .option("--base <file>", "the policy to start from (default: the one in force, which the log keeps)")
    .option("--out <file>", "where to write the draft (default: stdout)")
    .addHelpText("after", examples("crabtrap build-policy --since 3d --out new.yaml"))
    .action(lazily(() => import("../build_policy.ts")));

  overTraffic(program.command("eval").description("replay traffic against a draft, and report what changes"))
    .requiredOption("--draft <file>", "the policy to try")
    .option("--base <file>", "compare with this policy, in place of the log's answers and the policy in force")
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
    .option(
      "--fail-on <kinds>",
      "exit with 1 only for some of: allowed, denied, asked (newly so), widened, labels, tests, errors",
    )
    .addOption(format("text", "json", "markdown", "junit").default("text"))
    .addHelpText(
      "after",
      notes(
        "--method, --url, --original and --agreement choose a slice. The counts and the",
        "exit code are of that slice, in which an error counts as changed.",
      ),
    )
    .addHelpText("after", examples("crabtrap eval --draft new.yaml --since 3d"))
    .action(lazily(() => import("../eval.ts")));
}
