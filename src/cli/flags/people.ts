/** The commands for approvals and users. */
import { type Command, Option } from "commander";
import { ROLES } from "../../people/roles.ts";
import { format, type Lazily, repeated } from "./parts.ts";

export function addPeopleCommands(program: Command, lazily: Lazily): void {
  program.command("approvals").description("list the requests that wait for a person")
    .addOption(format("text", "json").default("text"))
    .action(lazily(() => import("../approvals.ts")));

  program.command("approve").description("let a waiting request through, once").argument("<id>")
    .action(lazily(async () => ({ default: (await import("../approve.ts")).answering("approved") })));

  program.command("reject").description("refuse a waiting request").argument("<id>")
    .action(lazily(async () => ({ default: (await import("../approve.ts")).answering("rejected") })));

  const user = program.command("user").description("manage who may use the dashboard and the admin API");
  const userAction = (name: keyof typeof import("../user.ts")) =>
    lazily(async () => ({ default: (await import("../user.ts"))[name] }));
  user.command("add").description("add a user, and print their token").argument("<name>")
    .addOption(new Option("--role <role>", "what they may do").choices(ROLES).makeOptionMandatory())
    .option("--agent <name>", "limit them to this agent; may repeat", repeated)
    .action(userAction("add"));
  user.command("list").description("list the users").addOption(format("text", "json").default("text"))
    .action(userAction("list"));
  user.command("token").description("revoke a user's token, and print a new one").argument("<name>")
    .action(userAction("token"));
  user.command("remove").description("remove a user").argument("<name>").action(userAction("remove"));
  user.command("logins").description("list who is logged in to the dashboard, by token or single sign-on")
    .addOption(format("text", "json").default("text")).action(userAction("logins"));
  user.command("logout").description("end a person's logins at once").argument("<name>").action(userAction("logout"));

  program.command("changes").description("list what people changed, oldest first")
    .option("--limit <count>", "only the last so many (default: 50)")
    .addOption(format("text", "json").default("text"))
    .action(lazily(() => import("../changes.ts")));
}
