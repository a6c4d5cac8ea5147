// What a command line from the client means in a project.
import { type Command, type LoadCommand, type Parsed, wordsOfArguments } from "../../command/command";
import { namesEstate } from "../../command/estate-choice";
import { ESTATE_FLAGS } from "../../command/options";
import { parseCommand } from "../../command/parse";
import { overlay, readSavedPlans, type SavedPlans, savedPlan } from "../../command/saved-plans";
import { commandLine } from "../../command/write";
import { HeddleError } from "../../common/problem";
import { EVERYTHING } from "../../plan/request";
import { pathWithin } from "../../project/paths";
import type { Destination } from "../../protocol/messages";
import { dryRun } from "../loads/dry-run";
import type { OpenProject } from "../open-project";

function validated<Understood extends Command>({ command, problems }: Parsed<Understood>): Understood {
  if (problems.length > 0) throw new HeddleError(problems);
  return command;
}

function parsed(words: readonly string[], root: string): Command {
  const command = validated(parseCommand(wordsOfArguments(words), root));
  const { project = root } = command.choice;
  if (pathWithin(root, project) === "") return command;
  const help = 'Leave it out. A task names its project with "project".';
  throw new HeddleError({ code: "argument", message: "The editor cannot follow --project to another folder.", help });
}

function withSavedPlan(command: LoadCommand, plans: () => SavedPlans): LoadCommand {
  return command.plan === undefined ? command : validated(overlay(savedPlan(command.plan, plans()), command));
}

/** Throws a `HeddleError` unless the words are a valid load command. */
export function loadOf(words: readonly string[], project: OpenProject): LoadCommand {
  const command = parsed(words, project.root);
  if (command.name === "load") return withSavedPlan(command, () => project.files.savedPlans());
  throw new HeddleError({ code: "usage", message: `${command.name} has no plan.` });
}

/**
 * A warning for a resume after unbuilt edits. A failure is often fixed by editing the document, but a resume without
 * `--build` would run the old definition again.
 */
async function unbuiltEdits(command: Command, project: OpenProject): Promise<string | undefined> {
  if (command.name !== "load" || !command.resume || command.build || command.dryRun) return undefined;
  const { estate, ...view } = await project.installed(command.choice);
  if (!estate) return undefined;
  const { messages } = await dryRun({ ...EVERYTHING, stale: true }, { ...view, estate }, project);
  return messages.find(({ code }) => code === "document_changed")?.message;
}

/** Reads the configuration and the saved plans from the disk, as the run is about to. */
export async function destinationOf(words: readonly string[], project: OpenProject): Promise<Destination> {
  await project.catchUp();
  const given = parsed(words, project.root);
  const command = given.name === "load" ? withSavedPlan(given, () => readSavedPlans(project.root)) : given;
  const { settings } = project.deployment(command.choice);

  const options = command.arguments.filter(({ flag }) => flag && ESTATE_FLAGS.includes(flag));
  const pinned = namesEstate(command.choice) ? options : [{ flag: "--estate", value: settings.name }, ...options];
  const missing = pinned.filter(({ flag }) => given.arguments.every((each) => each.flag !== flag));
  const spelled = (all: typeof pinned): string[] => all.map(({ flag, value }) => `${flag}=${value}`);

  const writes = (command.name === "load" || command.name === "build") && !command.dryRun;
  const end = words.includes("--") ? words.indexOf("--") : words.length;
  return {
    estate: settings.name,
    protected: settings.protected,
    writes,
    exclusive: !settings.engine.sharesWork && (writes || command.name === "query" || command.name === "build"),
    unbuiltEdits: await unbuiltEdits(command, project),
    verb: !writes ? "Checking" : command.name === "build" ? "Building" : "Loading",
    text: commandLine(words),
    choice: spelled(pinned),
    arguments: words.toSpliced(end, 0, ...spelled(missing)),
  };
}
