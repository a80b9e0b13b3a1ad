/** Lays out `--help`: the commands first, in groups, then the settings, which no command's own help repeats. */
import type { Command } from "commander";

const GROUPS: Record<string, string[]> = {
  "On a laptop:": ["run", "allow", "reload", "dashboard"],
  "In production:": ["serve", "env", "token", "jobs", "ca", "doctor", "db"],
  "Policies:": ["check", "presets", "build-policy", "eval"],
  "The log:": ["audit", "stats", "label"],
  "People:": ["approvals", "approve", "reject", "user", "changes"],
};

/** Call it once every command has been added. */
export function arrangeHelp(program: Command): void {
  const order = Object.values(GROUPS).flat();
  const place = (command: Command): number =>
    order.includes(command.name()) ? order.indexOf(command.name()) : order.length;
  const headingOf = (command: Command): string =>
    Object.keys(GROUPS).find((heading) => GROUPS[heading].includes(command.name())) ?? "Other:";
  program.configureHelp({
    formatHelp(command, help) {
      const width = help.padWidth(command, help);
      const list = <T>(heading: string, items: T[], term: (item: T) => string, text: (item: T) => string): string[] =>
        help.formatItemList(heading, items.map((item) => help.formatItem(term(item), width, text(item), help)), help);
      const commands = help.visibleCommands(command)
        .sort((a, b) => place(a) - place(b));
      return [
        `Usage: ${help.commandUsage(command)}\n\n${command.description()}\n`,
        ...[...Map.groupBy(commands, headingOf)].flatMap(([heading, group]) =>
          list(heading, group, help.subcommandTerm, help.subcommandDescription)
        ),
        ...list("Settings, for every command:", help.visibleOptions(command), help.optionTerm, help.optionDescription),
      ].join("\n");
    },
  });
  program.addHelpText(
    "afterAll",
    ({ command }) => command === program ? "" : '\nThe settings that every command takes are in "crabtrap --help".',
  );
}
