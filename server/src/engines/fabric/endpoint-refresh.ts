// The barrier between a Lakehouse load and whatever reads its tables in T-SQL.
import * as z from "zod/mini";
import { HeddleError, type Problem } from "../../common/problem";
import { listed } from "../../common/wording";
import { dottedName, itemId } from "../../estate/identity";
import type { BarrierNode } from "../../plan/plan";
import { NO_ROWS, type NodeResult } from "../../run/executor";
import { poll } from "../../system/poll";
import { serviceError } from "./services";
import type { Workspace } from "./workspace";

const tableSync = z.object({ tableName: z.string(), status: z.string(), error: z.nullish(serviceError) });
type TableSync = z.infer<typeof tableSync>;

/** A write to the Lakehouse can hold a lock that fails one refresh and not the next. */
const ATTEMPTS = 3;

export async function refreshEndpoint(
  workspace: Workspace,
  node: BarrierNode,
  signal: AbortSignal,
): Promise<NodeResult> {
  const { services } = workspace;
  const endpoint = await workspace.sqlEndpoint(node.target.itemName, signal);
  const path = await workspace.path(`sqlEndpoints/${endpoint.id}/refreshMetadata`, signal);
  const request = { method: "POST", path, body: {}, repeatable: true, signal } as const;
  const isNeeded = neededBy(node);
  const subject = `The SQL endpoint of ${itemId(node.target)}`;

  let attempts = 0;
  const failed = await poll({ longestMilliseconds: services.settings.pollMilliseconds, signal }, async () => {
    // The reply is 200 even when tables failed.
    const { value } = await services.operation(z.object({ value: z.array(tableSync) }), request);
    const failures = value.filter(({ status }) => status === "Failure");
    return failures.some(isNeeded) && ++attempts < ATTEMPTS ? {} : { done: failures };
  });

  const needed = failed.filter(isNeeded);
  if (needed.length > 0) {
    const message = `${subject} could not sync ${failuresText(needed)}.`;
    throw new HeddleError({ code: "endpoint_refresh_failure", message, help: "Its readers would have seen old rows." });
  }
  const unread: Problem = {
    code: "endpoint_table_failed",
    message: `${subject} could not sync ${failuresText(failed)}, which this run does not read.`,
  };
  return { outcome: "succeeded", counts: NO_ROWS, notes: failed.length > 0 ? [unread] : [] };
}

/**
 * Tests whether the run reads a table. A view or a shortcut may read any table, so then all count. Names match with or
 * without a schema, as a Lakehouse with no schemas reports bare names.
 */
function neededBy({ crossings }: BarrierNode): (table: TableSync) => boolean {
  const producers = crossings.map(({ producer }) => producer);
  if (producers.some(({ type, role }) => type !== "Table" || role !== "Data")) return () => true;
  const names = new Set(
    producers.flatMap(({ key }) => [dottedName(key), key.object].map((name) => name.toLowerCase())),
  );
  return ({ tableName }) => names.has(tableName.toLowerCase());
}

function failuresText(tables: readonly TableSync[]): string {
  return listed(tables.map(({ tableName, error }) => (error ? `${tableName} (${error})` : tableName)));
}
