// Makes a build's changes to the targets.
import { mkdirSync, rmSync } from "node:fs";
import { groupBy } from "../estate/group-by";
import { itemId } from "../estate/identity";
import { createMarks, MARKS, setMark } from "../load/marks";
import type { BuildStep } from "./step";
import type { Survey } from "./survey";

const makesView = ({ schemaChanges }: BuildStep): boolean => schemaChanges[0]?.action === "create view";

export async function installSteps(survey: Survey, steps: readonly BuildStep[]): Promise<void> {
  for (const inItem of groupBy(
    steps.filter((step) => !makesView(step)),
    ({ key }) => itemId(key),
  ).values()) {
    await resetMarks(survey, inItem);
    await alter(survey, inItem);
  }
  // An engine checks a view as it makes it, so views come last and in order, a run of one item at a time.
  let run: BuildStep[] = [];
  for (const step of steps.filter(makesView)) {
    if (run[0] && itemId(run[0].key) !== itemId(step.key)) {
      await alter(survey, run);
      run = [];
    }
    run.push(step);
  }
  await alter(survey, run);

  for (const { directory } of steps) {
    if (directory?.action === "make") mkdirSync(directory.path, { recursive: true });
    if (directory?.action !== "remove") continue;
    for (const suffix of ["_Staging", "_Reject", ""]) rmSync(directory.path + suffix, { recursive: true, force: true });
  }
}

async function alter(survey: Survey, steps: readonly BuildStep[]): Promise<void> {
  const changes = steps.flatMap(({ schemaChanges }) => schemaChanges);
  if (steps[0] && changes.length > 0) await survey.sessionOf(steps[0].key).alter(changes);
}

/** A table that starts empty has no position. It goes first, as a position that outlived its rows would skip them. */
async function resetMarks(survey: Survey, steps: readonly BuildStep[]): Promise<void> {
  const { project, installed } = survey.setting;
  const marked = steps.filter(({ id }) =>
    [project.declarations.get(id)?.definition, installed.get(id)?.definition].some(
      (definition) =>
        definition?.kind === "table" && (definition.identity !== null || definition.body.kind === "source"),
    ),
  );
  if (!marked[0]) return;
  const session = survey.sessionOf(marked[0].key);
  const [marks] = await session.shapesOf([MARKS]);
  if (!marks) return session.alter([createMarks(session.dialect)]);
  const [first, ...alongside] = marked
    .filter(({ schemaChanges }) => schemaChanges.some(({ action }) => action !== "reshape"))
    .map(({ key }) => setMark(session.dialect, key, "position", null));
  if (first) await session.publish({ ...first, alongside });
}
