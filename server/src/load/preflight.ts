// What the installed definitions say about a plan, before any of it runs and with no driver loaded.
import { UNDER_CONSTRUCTION } from "../catalogue/definitions";
import { DEFINITION } from "../catalogue/heddle-tables";
import { from, read, type Store } from "../catalogue/store";
import type { Problem } from "../estate/problem";
import type { Plan, PlanMessage } from "../plan/plan";

export interface Preflight {
  readonly messages: readonly PlanMessage[];
  /** By node ID. */
  readonly invalid: ReadonlyMap<string, Problem>;
}

export function unfinishedBuild(id: string): Problem {
  return { code: "build_unfinished", message: `A build did not finish with ${id}.`, help: "Run `heddle build`." };
}

/** Throws if the request cannot apply to what it selects. */
export async function preflight(records: Store, { nodes }: Plan): Promise<Preflight> {
  const { rows } = await read(records, {
    rows: from(DEFINITION, { fields: ["id"], where: { meaning: UNDER_CONSTRUCTION } }),
  });
  const unfinished = new Set(rows.map(({ id }) => id));
  const invalid = nodes.flatMap(({ id, subject }) =>
    subject && unfinished.has(subject.id) ? [[id, unfinishedBuild(subject.id)] as const] : [],
  );
  return { messages: [], invalid: new Map(invalid) };
}
