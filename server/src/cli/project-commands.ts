// The commands that write documents.
import { relative, resolve } from "node:path";
import type { Command } from "../command/command";
import { counted } from "../common/wording";
import { locate } from "../configuration/configuration";
import { add } from "../operations/add";
import { init } from "../operations/init";
import { SCHEMA_VERSION } from "../report/load-json";
import { lines, printable, problemLine } from "../report/text";
import type { Terminal } from "./terminal";

export async function writeDocuments(
  command: Extract<Command, { name: "init" | "add" }>,
  { out }: Terminal,
  signal: AbortSignal,
): Promise<void> {
  const cwd = process.cwd();
  const print = (json: object, text: readonly string[]): void =>
    command.json ? out.json({ schema_version: SCHEMA_VERSION, ok: true, ...json }) : out.write(lines(text));
  if (command.name === "init") {
    const made = init(resolve(cwd, command.directory ?? command.choice.project ?? "."));
    const where = relative(cwd, made.root);
    const next = `Next, run \`heddle load --build\`${where ? ` in ${where}` : ""}.`;
    return print(made, [...made.files.map((file) => `wrote  ${file}`), "", next]);
  }
  const files = command.files.map((file) => resolve(cwd, file));
  const documents = await add(locate(cwd, command.choice), { ...command, files }, signal);
  const told = documents.flatMap(({ path, table, columns, notes }) => [
    printable(`wrote  ${path}  ${table}, ${counted(columns, "column")}`),
    ...notes.map((note) => problemLine(out.paint, "warning", note)),
  ]);
  print({ documents }, [...told, "", "Check the Schema and add a Primary key, then run `heddle load --build`."]);
}
