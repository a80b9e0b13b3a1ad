/** The commands that read the audit log. */
import { Argument, type Command } from "commander";
import { choosing, examples, format, type Lazily, overTraffic } from "./parts.ts";

export function addHistoryCommands(program: Command, lazily: Lazily): void {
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
    .action(lazily(() => import("../audit.ts")));

  overTraffic(
    program.command("stats").description(
      "what an agent does all day: volume, the judge's cost, top endpoints, denials and noise",
    ),
  )
    .addOption(format("text", "json").default("text"))
    .action(lazily(() => import("../stats.ts")));

  program.command("label").description("record what the right decision for a logged request was")
    .argument("<id>", "the request's id")
    .addArgument(new Argument("<decision>").choices(["allow", "deny"]))
    .action(lazily(() => import("../label.ts")));
}
