import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { commandUsage, helpText } from "../../server/src/command/help";
import { COMMAND_NAMES, COMMANDS, FLAGS, flagsOf, OPTIONS, optionUsage } from "../../server/src/command/options";

it.each(COMMAND_NAMES)("help for %s lists its options in full, within 100 columns", (command) => {
  const help = helpText(command);
  for (const flag of flagsOf(command)) {
    expect(help.replace(/\s+/g, " ")).toContain(`${optionUsage(flag)} ${OPTIONS[flag].summary}`);
  }
  expect(help.split("\n").filter((line) => line.length > 100)).toEqual([]);
});

it("docs/commands.md has a row for each command and option, and for no other", () => {
  const rows = readFileSync("docs/commands.md", "utf8")
    .replace(/ +\|/g, " |")
    .match(/^\| `(?:heddle |-).*/gm);
  const takenBy = (flag) => (OPTIONS[flag].commands === COMMAND_NAMES ? "all" : OPTIONS[flag].commands.join(", "));
  expect(rows).toEqual([
    ...COMMAND_NAMES.map((name) => `| \`heddle ${commandUsage(name)}\` | ${COMMANDS[name].summary} |`),
    ...FLAGS.map((flag) => `| \`${optionUsage(flag)}\` | ${takenBy(flag)} | ${OPTIONS[flag].summary} |`),
  ]);
});
