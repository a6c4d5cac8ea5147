import { closeSync, constants, openSync, writeSync } from "node:fs";
import type { LoadCommand } from "../command/command";
import { HeddleError, messageOf } from "../common/problem";
import { load } from "../operations/load";
import type { LoadListener } from "../operations/load-order";
import type { Operation } from "../operations/operation";
import { loadJson } from "../report/load-json";
import { LoadText } from "../report/load-text";
import type { StampedEvent } from "../run/events";
import { exitCodeOf } from "../run/outcome";
import type { EditorChannel } from "./editor-channel";
import { ProgressBlock } from "./progress";
import type { Terminal } from "./terminal";

export async function runLoad(
  command: LoadCommand,
  operation: Operation,
  { out, err }: Terminal,
  editor?: EditorChannel,
): Promise<number> {
  const { json, dryRun, events } = command;
  const eventsFile = command.eventsFile === undefined || dryRun ? undefined : openEventsFile(command.eventsFile);
  const eventsOnStderr = events && eventsFile === undefined;
  const wantsProgress = command.progress === "always" || (command.progress === "auto" && !json && !eventsOnStderr);
  const progress =
    wantsProgress && err.stream.isTTY && process.env.TERM !== "dumb" && !dryRun ? new ProgressBlock(err) : undefined;
  const print = (piece: string | undefined): void => {
    if (json || !piece) return;
    progress?.clear();
    out.write(piece);
  };
  let text: LoadText | undefined;
  let runId = "";
  const listener: LoadListener = {
    began(plan, id, joined) {
      runId = id;
      text = json ? undefined : new LoadText(plan, out.paint);
      print(text?.opening(joined ? id : undefined));
    },
    ended: (node, outcome) => print(text?.node(node, outcome)),
    event(event) {
      progress?.hear(event);
      if (!editor && !eventsOnStderr && eventsFile === undefined) return;
      const stamped: StampedEvent = { schema_version: 0, run_id: runId, at: new Date().toISOString(), ...event };
      editor?.tell({ type: "event", event: stamped });
      if (eventsFile !== undefined) appendEvent(eventsFile, stamped);
      if (!eventsOnStderr) return;
      progress?.clear();
      err.write(`${JSON.stringify(stamped)}\n`);
    },
  };

  try {
    if (command.build) {
      const [{ build, joinsAsBuilt }, { buildText }] = await Promise.all([
        import("../operations/build"),
        import("../report/build-report"),
      ]);
      if (!(await joinsAsBuilt(operation, command))) print(`${buildText(await build(operation, false), out.paint)}\n`);
    }
    const report = await load(operation, command, listener);
    const { settings } = operation.deployment;
    progress?.close();
    if (json) out.json(loadJson(report, settings.engine.workspaceOf?.(settings) ?? null));
    else print(text ? text.closing(report) : new LoadText(report.plan, out.paint).dryRun(report));
    return exitCodeOf(report);
  } finally {
    progress?.close();
    if (eventsFile !== undefined) closeSync(eventsFile);
  }
}

/** Opens in append mode, so that lines stay whole when two workers of a saved plan write to the same file. */
function openEventsFile(path: string): number {
  const { O_WRONLY, O_CREAT, O_TRUNC, O_APPEND } = constants;
  try {
    return openSync(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND);
  } catch (cause) {
    const message = `The events file cannot be written: ${messageOf(cause)}.`;
    throw new HeddleError(
      { code: "events_file", message, help: "Give --events-file a path in a folder that exists." },
      { cause },
    );
  }
}

/** Ignores write errors. As with a closed pipe, losing events must not fail the load. */
function appendEvent(file: number, event: StampedEvent): void {
  try {
    writeSync(file, `${JSON.stringify(event)}\n`);
  } catch {}
}
