import { version } from "../../../package.json";
import { type Command, wordsOfArguments } from "../command/command";
import { parseCommand } from "../command/parse";
import { HeddleError, messageOf } from "../common/problem";
import { grouped } from "../common/wording";
import { lines, problemLine } from "../report/text";
import { EXIT } from "../run/outcome";
import { Output, type Terminal } from "./terminal";
import { User } from "./user";

const MOST_PROBLEMS_PRINTED = 50;

/** Runs a command, and gives its exit code. The language server goes on after it returns. */
export async function runCommandLine(argv: readonly string[]): Promise<number> {
  const { command, problems } = parseCommand(wordsOfArguments(argv), process.cwd());
  if (command.name === "lsp" && problems.length === 0) {
    (await import("../lsp/server")).startServer(command.choice);
    return EXIT.ok;
  }
  const terminal = { out: new Output(process.stdout), err: new Output(process.stderr) };
  const user = new User(terminal, command);
  try {
    if (problems.length > 0) throw new HeddleError(problems);
    const exitCode = await run(command, terminal, user);
    // Failing to write a load's text output is not an error, or a scheduler would repeat a load that succeeded.
    if (exitCode === EXIT.ok && (command.name !== "load" || command.json)) await terminal.out.assertWritten();
    return exitCode;
  } catch (thrown) {
    const error = asHeddleError(thrown, user.signal);
    const isUsage = error.problems[0].code === "usage";
    user.editor?.tell({ type: "failure", problems: error.problems });
    if (command.json && !isUsage && error.problems[0].code !== "output_lost")
      terminal.out.json((await import("../report/load-json")).errorJson(error, Math.round(performance.now()) / 1000));
    else printProblems(error, terminal);
    if (isUsage) return EXIT.usage;
    return user.signal.aborted ? EXIT.interrupted : error.retryable ? EXIT.retryable : EXIT.failed;
  } finally {
    user.release();
  }
}

async function run(command: Command, terminal: Terminal, user: User): Promise<number> {
  switch (command.name) {
    case "version":
      terminal.out.write(`${version}\n`);
      return EXIT.ok;
    case "help":
      terminal.out.write(`${(await import("../command/help")).helpText(command.topic).trimEnd()}\n`);
      return EXIT.ok;
    case "lsp":
      return EXIT.usage;
    case "init":
    case "add":
      await (await import("./project-commands")).writeDocuments(command, terminal, user.signal);
      return EXIT.ok;
    default: {
      const { runOnEstate, withSavedPlan } = await import("./estate-commands");
      const filled = await withSavedPlan(command);
      user.heed(filled.command);
      return runOnEstate(filled.command, filled.saved, terminal, user);
    }
  }
}

/** HEDDLE_DEBUG shows the stack of a failure that Heddle does not understand. */
function asHeddleError(error: unknown, signal: AbortSignal): HeddleError {
  if (error instanceof HeddleError) return error;
  if (signal.aborted) return new HeddleError({ code: "interrupted", message: "Interrupted." });
  const stack = process.env.HEDDLE_DEBUG && error instanceof Error ? error.stack : undefined;
  return new HeddleError({ code: "unexpected", message: stack ?? messageOf(error) });
}

function printProblems({ problems }: HeddleError, { err }: Terminal): void {
  const shown = problems.slice(0, MOST_PROBLEMS_PRINTED).map((problem) => problemLine(err.paint, "error", problem));
  const more = problems.length - shown.length;
  err.write(lines([...shown, ...(more > 0 ? [`… and ${grouped(more)} more.`] : [])]));
}
