import { changesAfter, changesBefore } from "../build/catalogue-changes";
import { readChangedProject } from "../build/documents";
import { installSteps } from "../build/install";
import { planBuild } from "../build/plan-build";
import type { BuildReport } from "../build/step";
import { Survey } from "../build/survey";
import { CatalogueCopies } from "../catalogue/copies";
import { installedFrom } from "../catalogue/definitions";
import { isPlanActive } from "../catalogue/executions";
import { checkFormat, prepareRecords } from "../catalogue/format";
import { DEFINITION } from "../catalogue/heddle-tables";
import { from, read } from "../catalogue/store";
import { INSTALLATION } from "../catalogue/weaver-tables";
import { newId, Worker } from "../catalogue/workers";
import { millisecondsBetween } from "../estate/instant";
import { HeddleError } from "../estate/problem";
import { now } from "../run/clock";
import type { LoadOrder } from "./load";
import type { Operation } from "./operation";

/** Whether a load will join a run that already has today's documents. On DuckDB a build could not even start then. */
export async function joinsAsBuilt({ engine, site }: Operation, { plan, request }: LoadOrder): Promise<boolean> {
  if (engine.installedBy === "weaver" || !(await isPlanActive(engine.records, plan ?? null, request))) return false;
  return !(await readChangedProject(site, engine.records)).isEdited;
}

/** Installs the project's documents. Every fault is found before anything is changed. */
export async function build({ engine, ...caller }: Operation, dryRun: boolean): Promise<BuildReport> {
  const { site, signal } = caller;
  if (engine.installedBy === "weaver") {
    const message = `The estate ${site.settings.name} is Weaver's to install.`;
    throw new HeddleError({
      code: "build_refused",
      message,
      help: "Run `weaver build`, or choose another estate with --estate.",
    });
  }
  const { records } = engine;
  const startedAt = now();
  await checkFormat(records);
  const { project, rereadPaths, changes: documentChanges } = await readChangedProject(site, records);
  // A cycle is a fault only of a load that selects it.
  const cycles = project.problems.filter(({ code }) => code === "cycle");
  if (project.problems.length > cycles.length) throw new HeddleError(project.problems);

  const targets = await engine.targets(dryRun ? "read" : "write");
  if (!dryRun) await prepareRecords(records, "heddle");
  const runId = newId();
  const worker = dryRun ? undefined : await Worker.enrol(records, runId, await targets.now());
  let survey: Survey | undefined;
  try {
    await worker?.acquire(["build"], signal);
    const { definitions, items } = await read(records, { definitions: from(DEFINITION), items: from(INSTALLATION) });
    const installed = new Map(definitions.map((row) => [row.id, installedFrom(row)]));
    const copies = new CatalogueCopies(records, { runId, effectiveAt: startedAt });
    const setting = { ...caller, project, rereadPaths, installed, targets, copies };
    survey = new Survey(setting);
    await survey.open();
    const plan = await planBuild(survey).catch((error) => {
      throw error instanceof HeddleError && cycles.length > 0 ? new HeddleError([...cycles, ...error.problems]) : error;
    });

    if (worker) {
      const losses = plan.steps.flatMap(({ id, losses }) => losses.map((loss) => `${id}: ${loss}`));
      if (losses.length > 0) await caller.confirm("This build destroys data that cannot be derived again.", losses);
      await worker.acquire([...new Set(plan.steps.map(({ id }) => id).filter((id) => installed.has(id)))], signal);
      await records.apply(changesBefore(setting, plan, now()));
      await installSteps(survey, plan.steps);
      await records.apply([...changesAfter(setting, plan, items, now()), ...documentChanges]);
    }
    const touched = new Set(plan.steps.map(({ id }) => id));
    const unchanged = [...project.declarations.keys()].filter((id) => !touched.has(id)).length;
    const notes = [...cycles, ...survey.notes];
    return { steps: plan.steps, unchanged, notes, dryRun, elapsedMilliseconds: millisecondsBetween(startedAt, now()) };
  } finally {
    await survey?.close();
    await worker?.leave();
  }
}
