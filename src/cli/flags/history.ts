/** The commands that read the audit log. */
import { Argument, type Command } from "commander";
import { UserError } from "../../errors.ts";
import { choosing, examples, format, type Lazily, notes, overTraffic, repeated } from "./parts.ts";

export function addHistoryCommands(program: Command, lazily: Lazily): void {
  const audit = choosing(program.command("audit").description("list logged requests, oldest first"))
    .option("--decision <decision>", "allow, deny or ask")
    .option("--method <method>", "with this method")
    .option("--url <text>", "whose URL holds this text")
    .option("--limit <count>", "only the last so many, or with --after the first (default: 50 as text, otherwise all)")
    .option("--follow", "keep printing requests as they are logged")
    .option(
      "--after <cursor>",
      "resume after the record with this cursor, for a shipper; 0 is the start of the log",
      orStart,
    )
    .option("--no-bodies", "leave bodies out")
    .addOption(format("text", "json", "csv").default("text"))
    .addHelpText(
      "after",
      examples("crabtrap audit --decision deny --since 1h", "crabtrap audit --format json > traffic.jsonl"),
    )
    .action(lazily(() => import("../audit.ts")))
    .hook("preSubcommand", refuseListingFlags);
  audit.command("verify").description("check that the log is as it was written; exits with 1 if not")
    .option("--seals <file>", 'also trust what "audit seals" printed on another proxy; may repeat', repeated)
    .addOption(format("text", "json").default("text"))
    .addHelpText(
      "after",
      notes(
        "In JSON, each of the first 1,000 faults is one of:",
        "  changed, removed, added      a record differs, is gone, or is in no seal",
        "  seal_changed, seals_missing  a seal was altered, or whole batches are gone",
        "  tail_cut                     a seal that is known outside the log is not in it",
        "  unknown_key                  a seal is a forger's, or from another CA",
      ),
    )
    .addHelpText("after", examples("crabtrap audit verify", "crabtrap audit verify --seals proxies.jsonl"))
    .action(lazily(() => import("../audit_verify.ts")));
  audit.command("seals").description("print this home's public keys and latest seals, for audit verify elsewhere")
    .action(lazily(() => import("../audit_seals.ts")));

  program.command("db").description("manage the database")
    .command("copy").description("copy all of this database into an empty Postgres server")
    .requiredOption("--to <url>", "the server, as postgres://USER:PASSWORD@HOST:5432/DATABASE")
    .addOption(format("text", "json").default("text"))
    .action(lazily(() => import("../db_copy.ts")));

  overTraffic(
    program.command("stats").description(
      "what an agent does all day: volume, the judge's cost, top endpoints, denials and noise",
    ),
  )
    .addOption(format("text", "json").default("text"))
    .addHelpText(
      "after",
      notes(
        "Terms:",
        "  judge rate    the share that went to the judge, cached verdicts included",
        "  failed        not denied, and ended with an error or a status of 400 or more",
        "  polled        a GET of its endpoint's last URL again, within 15 minutes",
        "  retried       the same URL again, within a minute of its failure or denial",
        "  always fails  every call that was not denied failed",
      ),
    )
    .action(lazily(() => import("../stats.ts")));

  program.command("label").description("record what the right decision for a logged request was")
    .argument("<id>", "the request's id")
    .addArgument(new Argument("<decision>").choices(["allow", "deny"]))
    .action(lazily(() => import("../label.ts")));
}

/** Commander takes a command's flags after its subcommand too, where they would do nothing. */
function refuseListingFlags(audit: Command, subcommand: Command): void {
  const given = audit.options.find((option) =>
    audit.getOptionValueSource(option.attributeName()) === "cli" &&
    (option.long !== "--format" || audit.opts().format === "csv")
  );
  if (given) {
    throw new UserError(`audit ${subcommand.name()} takes no ${given.long}${given.long === "--format" ? " csv" : ""}.`);
  }
}

/** A shipper that has stored nothing yet has an empty cursor, which must not pass for no `--after`. */
const orStart = (cursor: string): string => cursor || "0";
