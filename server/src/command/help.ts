import { COMMAND_NAMES, COMMANDS, type CommandName, flagsOf, OPTIONS, optionUsage } from "./options";

const WIDTH = 100;

/** Two columns, the second of them wrapped. */
function columns(rows: readonly (readonly [string, string])[]): string {
  const indent = Math.max(...rows.map(([term]) => term.length)) + 4;
  const line = new RegExp(`(.{1,${WIDTH - indent}})(?: |$)`, "g");
  const wrapped = (text: string): string => Array.from(text.matchAll(line), (match) => match[1]).join(margin);
  const margin = `\n${" ".repeat(indent)}`;
  return rows.map(([term, text]) => `  ${term}`.padEnd(indent) + wrapped(text)).join("\n");
}

/** `load [ITEM...]` */
export function commandUsage(command: CommandName): string {
  return `${command} ${COMMANDS[command].synopsis}`.trim();
}

/** What `--help` prints, with its last newline. */
export function helpText(command?: CommandName): string {
  const paragraphs = command
    ? [
        `Usage: heddle ${commandUsage(command)} [options]`,
        COMMANDS[command].summary,
        `Options:\n${columns(
          flagsOf(command).map((flag) => [
            [OPTIONS[flag].short, optionUsage(flag)].filter(Boolean).join(", "),
            OPTIONS[flag].summary,
          ]),
        )}`,
      ]
    : [
        "Usage: heddle COMMAND [options]",
        "See what a data load will do, then run it without losing a row.",
        `Commands:\n${columns(COMMAND_NAMES.map((name) => [commandUsage(name), COMMANDS[name].summary]))}`,
        "Run heddle COMMAND --help for its options, or heddle --version.",
      ];
  return `${paragraphs.join("\n\n")}\n`;
}
