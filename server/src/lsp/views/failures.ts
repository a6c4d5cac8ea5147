// A table's failure stays on its document as a diagnostic, until it loads or is rebuilt.
import { readSteps } from "../../catalogue/history";
import { derived, type Estate, objectAt } from "../../estate/estate";
import { groupBy } from "../../estate/group-by";
import type { ObjectKey } from "../../estate/identity";
import { type Problem, problemText } from "../../estate/problem";
import type { Site } from "../../project/estate-settings";
import type { Feature } from "../feature";
import { withCatalogue } from "../followed-catalogue";

interface Failure {
  readonly key: ObjectKey;
  /** Unknown for a run that Heddle did not record. */
  readonly problem: Problem | undefined;
}

const kept = derived((_: Estate): { failures?: Promise<Failure[]> } => ({}));

/** What was only blocked is left out, so that the root failures stand alone. */
function readFailures(site: Site, { graph, statuses }: Estate): Promise<Failure[]> {
  const failed = statuses.flatMap((status, index) =>
    status?.result === "Failed" || status?.result === "Error"
      ? [{ ...objectAt(graph, index), runId: status.workflowId }]
      : [],
  );
  return withCatalogue(site, async (store) => {
    const failures: Failure[] = [];
    for (const [runId, objects] of groupBy(failed, ({ runId }) => runId)) {
      const steps = runId ? await readSteps(store, { runId, status: "failed" }) : [];
      const problems = new Map(steps.map(({ node, outcome }) => [node.logicalId, outcome?.problem]));
      for (const { id, key } of objects) failures.push({ key, problem: problems.get(id) });
    }
    return failures;
  });
}

export const LOAD_FAILURES: Feature = {
  async projectProblems(project) {
    if (!project.chosenSettings()) return [];
    const { site, estate } = await project.installed();
    if (!estate) return [];
    const memory = kept(estate);
    memory.failures ??= readFailures(site, estate);
    return (await memory.failures).map(({ key, problem }): Problem => {
      const named = project.files.placeOf(key);
      // A place in a data file is part of the story, but the document is where the table is put right.
      const isInDocument = problem?.place?.file === named?.file && problem?.place?.line !== undefined;
      const detail = problem && problemText({ ...problem, place: isInDocument ? undefined : problem.place });
      const message = `The last load in ${site.settings.name} failed. ${detail ?? "The catalogue's Log has the reason."}`;
      return { code: "load_failed", message, place: isInDocument ? problem?.place : named };
    });
  },
};
