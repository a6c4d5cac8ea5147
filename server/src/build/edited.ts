// A load runs what is installed, so it says when the files have moved on.
import { DEFINITION, DOCUMENT } from "../catalogue/heddle-tables";
import { from, read, type Store } from "../catalogue/store";
import { reachable } from "../estate/digraph";
import { type Estate, objectAt } from "../estate/estate";
import { listed } from "../estate/wording";
import type { Plan, PlanMessage } from "../plan/plan";
import { readText, signatureOf } from "../project/text";
import { stampOf } from "./stamp";

/** The IDs of what a plan would run: its loads, and the views and shortcuts that they read through. */
export function idsRunBy({ nodes }: Plan, { graph }: Estate): string[] {
  const loads = nodes.flatMap(({ subject }) => subject?.index ?? []);
  const isReadThrough = (index: number): boolean => objectAt(graph, index).loadKind === null;
  const through = reachable(loads, (index) => objectAt(graph, index).upstream, isReadThrough);
  return [...loads, ...through].map((index) => objectAt(graph, index).id);
}

export function editedWarning(paths: readonly string[]): PlanMessage[] {
  if (paths.length === 0) return [];
  return [
    {
      severity: "warning",
      code: "document_changed",
      message: `${listed(paths, 3)} ${paths.length === 1 ? "has" : "have"} changed since the last build, and a load runs what was built.`,
      help: "Add --build to build first.",
      addition: "--build",
    },
  ];
}

/** The files of the objects whose text is not what was built. */
export async function editedPaths(root: string, records: Store, ids: readonly string[]): Promise<string[]> {
  const { objects } = await read(records, { objects: from(DEFINITION, { fields: ["path"], where: { id: ids } }) });
  const where = { path: objects.map(({ path }) => path) };
  const { files } = await read(records, { files: from(DOCUMENT, { fields: ["path", "stamp", "signature"], where }) });
  return files
    .filter(({ path, stamp, signature }) => {
      if (stamp && stamp === stampOf(root, path)) return false;
      try {
        return signatureOf(readText(root, path)) !== signature;
      } catch {
        return true;
      }
    })
    .map(({ path }) => path);
}
