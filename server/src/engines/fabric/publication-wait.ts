// The barrier between a Warehouse load and whatever reads its table through OneLake, where it appears some time later.
import { from, read, type Store } from "../../catalogue/store";
import { LOAD_STATISTIC } from "../../catalogue/weaver-tables";
import { derived, type EstateObject } from "../../estate/estate";
import { dottedName, itemId } from "../../estate/identity";
import { microsecondsOf } from "../../estate/instant";
import { HeddleError, messageOf, type Problem } from "../../estate/problem";
import { objectRow } from "../../estate/rows";
import { durationText } from "../../estate/wording";
import { hasStatus } from "../../http/reply";
import type { BarrierNode, LoadNode, Plan } from "../../plan/plan";
import { NO_ROWS, type NodeContext, type NodeResult } from "../../run/executor";
import { poll } from "../../run/poll";
import { type Commit, DeltaLog } from "./delta-log";
import type { FabricSpark } from "./fabric-spark";
import type { Workspace } from "./workspace";

const awaitedTables = derived(
  (plan: Plan) => new Set(plan.nodes.map((node) => (node.subject ? null : node.publishes))),
);

export class Publications {
  readonly #workspace: Workspace;
  readonly #spark: FabricSpark;
  readonly #catalogue: Store;
  /** By table, how to tell the commits of its load from older ones. Null for a load that changed nothing. */
  readonly #loads = new Map<EstateObject, ((commit: Commit) => boolean) | null>();

  constructor(workspace: Workspace, spark: FabricSpark, catalogue: Store) {
    this.#workspace = workspace;
    this.#spark = spark;
    this.#catalogue = catalogue;
  }

  /** Runs a Warehouse load, having noted what was published before it if a barrier follows. */
  async around(
    { subject }: LoadNode,
    { plan, signal }: NodeContext,
    load: () => Promise<NodeResult>,
  ): Promise<NodeResult> {
    if (!awaitedTables(plan).has(subject)) return load();
    const commits = await (await this.#logOf(subject, signal)).commits(signal);
    const before = new Set(commits.map(({ name }) => name));
    this.#loads.set(subject, null);
    const result = await load();
    const { inserted, updated, deleted } = result.counts;
    if (inserted + updated + deleted > 0) this.#loads.set(subject, ({ name }) => !before.has(name));
    return result;
  }

  async wait(node: BarrierNode, signal: AbortSignal): Promise<NodeResult> {
    const table = node.publishes;
    const isNew = table && (this.#loads.has(table) ? this.#loads.get(table) : await this.#recordedLoad(table));
    if (!isNew) return { outcome: "succeeded", counts: NO_ROWS };

    const { services } = this.#workspace;
    const afterMs = services.settings.publicationTimeoutMs;
    const log = await this.#logOf(table, signal);
    const shortcuts = node.crossings.flatMap(({ through }) => through ?? []);
    let obstacle = "no new commit has appeared";
    const problem = (): Problem => ({
      code: "publication_timeout",
      message: `${itemId(table.target)}/${dottedName(table.key)} was not readable in OneLake within ${durationText(afterMs)}: ${obstacle}.`,
      help: "Check that the Warehouse's DATA_LAKE_LOG_PUBLISHING is not paused, then resume the run.",
    });
    await poll({ ...services.polling(signal), deadline: { afterMs, problem } }, async () => {
      const commits = (await log.commits(signal)).filter(isNew);
      if (commits.length === 0) return {};
      try {
        await this.#spark.open(shortcuts, await log.filesAddedBy(commits, signal), signal);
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

  /** For a table that another process loaded, as in a resumed run: what was published since that load began. */
  async #recordedLoad({ key }: EstateObject): Promise<((commit: Commit) => boolean) | null> {
    const latest = from(LOAD_STATISTIC, { where: objectRow(key), latest: { by: "startedAt", count: 1 } });
    const [load] = (await read(this.#catalogue, { latest })).latest;
    if (!load?.startedAt || !(load.rowsInserted || load.rowsUpdated || load.rowsDeleted)) return null;
    const startedAtMs = Math.floor(microsecondsOf(load.startedAt) / 1e6) * 1000;
    return ({ publishedAtMs }) => publishedAtMs >= startedAtMs;
  }

  async #logOf({ target, key }: EstateObject, signal: AbortSignal): Promise<DeltaLog> {
    const workspace = this.#workspace;
    const warehouseId = await workspace.itemId("Warehouse", target.itemName, signal);
    return new DeltaLog(workspace.services.oneLake, await workspace.id(signal), warehouseId, key);
  }
}
