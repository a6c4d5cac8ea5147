// A table's failure stays on its document as a diagnostic, until it loads or is rebuilt.
import { readSteps } from "../../catalogue/history";
import { derived } from "../../common/derived";
import { type Problem, problemText } from "../../common/problem";
import { type Estate, type InstalledGraph, objectAt } from "../../estate/estate";
import type { ObjectKey } from "../../estate/identity";
import { hasFailed } from "../../estate/load-status";
import type { Deployment } from "../../estate/settings";
import { isFailure } from "../../run/outcome";
import type { Feature } from "../feature";
import { withCatalogue } from "../followed-catalogue";

interface Failure {
  readonly key: ObjectKey;
  /** Unknown for a run that Heddle did not record. */
  readonly problem: Problem | undefined;
}

/** Caches problems by run and logical ID. A step's problem never changes, and a large run is slow to read. */
const knownProblems = derived((_: InstalledGraph) => new Map<string, Problem>());

/** The objects whose last load failed. Blocked objects are left out, so that only the root failures show. */
const failedIn = derived(({ graph, statuses }: Estate) =>
  statuses.flatMap((status, index) =>
    status && hasFailed(status.result) ? [{ ...objectAt(graph, index), runId: status.workflowId }] : [],
  ),
);

async function failuresOf(deployment: Deployment, estate: Estate): Promise<Failure[]> {
  const known = knownProblems(estate.graph);
  const failed = failedIn(estate);
  const unread = new Set(failed.flatMap(({ runId, id }) => (runId && !known.has(`${runId} ${id}`) ? [runId] : [])));
  for (const runId of unread) {
    for (const { node, status, outcome } of await withCatalogue(deployment, (store) =>
      readSteps(store, { runId, status: "failed" }),
    )) {
      if (isFailure(status) && outcome?.problem) known.set(`${runId} ${node.logicalId}`, outcome.problem);
    }
  }
  return failed.map(({ key, runId, id }) => ({ key, problem: known.get(`${runId} ${id}`) }));
}

export const LOAD_FAILURES: Feature = {
  async projectProblems(project) {
    if (!project.chosenSettings()) return [];
    const { deployment, estate } = await project.installed();
    if (!estate) return [];
    return (await failuresOf(deployment, estate)).map(({ key, problem }): Problem => {
      const named = project.files.placeOf(key);
      // The diagnostic goes on the table's document, where the fix is made. A place in a data file goes in the message.
      const isInDocument = problem?.place?.file === named?.file && problem?.place?.line !== undefined;
      const detail = problem && problemText({ ...problem, place: isInDocument ? undefined : problem.place });
      const message = `The last load in ${deployment.settings.name} failed. ${detail ?? "The catalogue's Log has the reason."}`;
      return { code: "load_failed", message, place: isInDocument ? problem?.place : named };
    });
  },
};
