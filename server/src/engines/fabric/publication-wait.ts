// The barrier between a Warehouse load and whatever reads its table through OneLake, where changes appear later.
import { from, read, type Store } from "../../catalogue/store";
import { objectRow } from "../../catalogue/weaver/rows";
import { LOAD_STATISTIC } from "../../catalogue/weaver/tables";
import { derived } from "../../common/derived";
import { microsecondsOf } from "../../common/instant";
import { HeddleError, messageOf, type Problem } from "../../common/problem";
import { durationText } from "../../common/wording";
import type { EstateObject } from "../../estate/estate";
import { dottedName, itemId } from "../../estate/identity";
import { hasStatus } from "../../network/http/reply";
import type { BarrierNode, LoadNode, Plan } from "../../plan/plan";
import { NO_ROWS, type NodeContext, type NodeResult } from "../../run/executor";
import { poll } from "../../system/poll";
import { type Changes, type Commit, DeltaLog } from "./delta-log";
import type { FabricSpark } from "./fabric-spark";
import type { Workspace } from "./workspace";

const awaitedTables = derived(
  (plan: Plan) => new Set(plan.nodes.map((node) => (node.kind === "onelake_publication" ? node.publishes : null))),
);

/** Identifies a load's commit in the Delta log, where the commits of earlier writes may also appear late. */
interface Awaited {
  /** When the load started, by OneLake's clock, to the second. */
  readonly startedAtMilliseconds: number;
  /** The names of the commits that existed before the load, if they are known. */
  readonly before?: ReadonlySet<string>;
  /** What to wait for in the log: a file of new rows, a removal of rows, or (for an older load) any commit. */
  readonly sign: "new file" | "removal" | "any commit";
}

const RECORDS_SEARCHED = 100;
/** OneLake's servers may not quite agree on the time. */
const CLOCK_SLACK_MILLISECONDS = 1000;

const signOf = (added: number, deleted: number): Awaited["sign"] | undefined =>
  added > 0 ? "new file" : deleted > 0 ? "removal" : undefined;

export class Publications {
  private readonly workspace: Workspace;
  private readonly spark: FabricSpark;
  private readonly catalogue: Store;
  /** The tables that this process has loaded. The value is undefined if the load changed no rows. */
  private readonly loads = new Map<EstateObject, Awaited | undefined>();

  constructor(workspace: Workspace, spark: FabricSpark, catalogue: Store) {
    this.workspace = workspace;
    this.spark = spark;
    this.catalogue = catalogue;
  }

  /** Runs a Warehouse load. If a barrier waits for its table, the existing commits are noted first. */
  async around(
    { subject }: LoadNode,
    { plan, signal }: NodeContext,
    load: () => Promise<NodeResult>,
  ): Promise<NodeResult> {
    if (!awaitedTables(plan).has(subject)) return load();
    const log = await this.logOf(subject, signal);
    const [commits, startedAtMilliseconds] = await Promise.all([log.commits(signal), log.nowMilliseconds(signal)]);
    this.loads.set(subject, undefined);
    const result = await load();
    const { inserted, updated, deleted } = result.counts;
    const sign = signOf(inserted + updated, deleted);
    if (sign)
      this.loads.set(subject, { startedAtMilliseconds, before: new Set(commits.map(({ name }) => name)), sign });
    return result;
  }

  async wait(node: BarrierNode, signal: AbortSignal): Promise<NodeResult> {
    const table = node.publishes;
    const awaited = table && (this.loads.get(table) ?? (await this.recordedLoad(table, signal)));
    if (!awaited) return { outcome: "succeeded", counts: NO_ROWS };

    const { services } = this.workspace;
    const afterMilliseconds = services.settings.publicationTimeoutMilliseconds;
    const log = await this.logOf(table, signal);
    const shortcuts = node.crossings.flatMap(({ through }) => through ?? []);
    let obstacle = "no new commit has appeared";
    const problem = (): Problem => ({
      code: "publication_timeout",
      message: `${itemId(table.target)}/${dottedName(table.key)} was not readable in OneLake within ${durationText(afterMilliseconds)}: ${obstacle}.`,
      help: "Check that the Warehouse's DATA_LAKE_LOG_PUBLISHING is not paused, then resume the run.",
    });
    const isNew = ({ name, publishedAtMilliseconds }: Commit): boolean =>
      awaited.before ? !awaited.before.has(name) : publishedAtMilliseconds >= awaited.startedAtMilliseconds;
    await poll({ ...services.polling(signal), deadline: { afterMilliseconds, problem } }, async () => {
      const commits = (await log.commits(signal)).filter(isNew);
      if (commits.length === 0) return {};
      if (awaited.sign === "any commit") return { done: true };
      try {
        const changes = await log.changesIn(commits, signal);
        obstacle = "no new commit holds the changes of its last load";
        if (!(await containsLoad(changes, awaited, log, signal))) return {};
        await this.spark.open(shortcuts, changes.live, signal);
        return { done: true };
      } catch (error) {
        if (!hasStatus(error, 404) && !(error instanceof HeddleError && error.problems[0].code === "spark"))
          throw error;
        obstacle = `its new files cannot be read (${messageOf(error)})`;
        return {};
      }
    });
    return { outcome: "succeeded", counts: NO_ROWS };
  }

  /** The last recorded load that changed rows, perhaps in a run that is being resumed or that gave up waiting. */
  private async recordedLoad(table: EstateObject, signal: AbortSignal): Promise<Awaited | undefined> {
    const latest = { by: "startedAt", count: RECORDS_SEARCHED } as const;
    const { loads } = await read(this.catalogue, {
      loads: from(LOAD_STATISTIC, { where: objectRow(table.key), latest }),
    });
    for (const [at, { startedAt, rowsInserted, rowsUpdated, rowsDeleted }] of loads.entries()) {
      const sign = signOf((rowsInserted ?? 0) + (rowsUpdated ?? 0), rowsDeleted ?? 0);
      if (!startedAt || !sign) continue;
      // `startedAt` is by a client's clock. If that runs ahead of OneLake's, the load seems to start after its commit.
      const oneLakeMilliseconds = await (await this.logOf(table, signal)).nowMilliseconds(signal);
      const leadMilliseconds = Math.max(0, Date.now() - oneLakeMilliseconds);
      const startedAtMilliseconds = Math.floor((microsecondsOf(startedAt) / 1000 - leadMilliseconds) / 1000) * 1000;
      // An earlier load may be so old that its commit has been cleaned up, or its table rebuilt.
      const isEarlier = at > 0 || this.loads.has(table);
      return { startedAtMilliseconds, sign: isEarlier ? "any commit" : sign };
    }
    return undefined;
  }

  private async logOf({ target, key }: EstateObject, signal: AbortSignal): Promise<DeltaLog> {
    const workspace = this.workspace;
    const warehouseId = await workspace.itemId("Warehouse", target.itemName, signal);
    return new DeltaLog(workspace.services.oneLake, await workspace.id(signal), warehouseId, key);
  }
}

/** Whether the changes include the load's. Commits name no transaction, so look for files written since it began. */
async function containsLoad(changes: Changes, load: Awaited, log: DeltaLog, signal: AbortSignal): Promise<boolean> {
  if (load.sign === "removal") return changes.changesRows;
  const sinceMilliseconds = load.startedAtMilliseconds - CLOCK_SLACK_MILLISECONDS;
  for (const file of changes.written)
    if ((await log.writtenAtMilliseconds(file, signal)) >= sinceMilliseconds) return true;
  return false;
}
