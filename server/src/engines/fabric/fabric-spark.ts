// Spark on Fabric: one session for a whole run, started when a node first needs it. `weaver.py` is the other end.
import * as z from "zod/mini";
import { parseInstant } from "../../common/instant";
import { HeddleError, type Problem } from "../../common/problem";
import type { ShortcutAddress } from "../../estate/estate";
import { type ItemKey, itemId, nameInItem } from "../../estate/identity";
import type { LoadNode } from "../../plan/plan";
import type { NodeContext, NodeResult } from "../../run/executor";
import { SparkOnDemand, type SparkWorker } from "../spark/worker";
import { Environment, NO_ENVIRONMENT } from "./environment";
import type { FabricSettings } from "./settings";
import PROGRAM from "./weaver.py?raw";
import type { Workspace } from "./workspace";

const count = z._default(z.int(), 0);
const weaverNode = z.object({
  status: z.string(),
  messages: z.array(z.object({ code: z.string(), message: z.string() })),
  rows: z.nullable(
    z.object({
      rows_read: count,
      rows_inserted: count,
      rows_updated: count,
      rows_deleted: count,
      rows_rejected: count,
      error_message: z.nullish(z.string()),
      bookmark_datetime: z.nullish(z.string()),
      is_refusal: z.nullish(z.boolean()),
    }),
  ),
});

export class FabricSpark {
  private readonly workspace: Workspace;
  private readonly settings: FabricSettings;
  private readonly environment: Environment | undefined;
  private readonly spark = new SparkOnDemand(PROGRAM);

  constructor(workspace: Workspace, settings: FabricSettings) {
    this.workspace = workspace;
    this.settings = settings;
    this.environment = settings.environment ? new Environment(workspace, settings.environment) : undefined;
  }

  /** Why no Lakehouse load can run, if that can be known without starting Spark. */
  async fault(): Promise<Problem | undefined> {
    return this.environment ? this.environment.fault() : NO_ENVIRONMENT;
  }

  /** Runs the module that Weaver installed for a Table or Folder. The module writes nothing to the catalogue. */
  async load({ id, target, subject }: LoadNode, { plan, signal }: NodeContext): Promise<NodeResult> {
    const { workspace, catalogue, environment } = this.settings;
    const { policy, reload, ignoreStabilityThreshold } = plan.request;
    const call = {
      place: { workspace, catalogue, environment },
      item: itemId(subject.key),
      name: nameInItem(subject.key),
      policy: {
        fault_tolerant: policy === "fault_tolerant",
        reload,
        ignore_stability_threshold: ignoreStabilityThreshold,
      },
    };
    const worker = await this.worker(target, signal);
    return resultOf(await worker.call(weaverNode, { method: "load", arguments: call, title: id, signal }));
  }

  /** Throws unless a table's data files are readable through every shortcut. It reads one row of each file. */
  async open(shortcuts: readonly ShortcutAddress[], files: readonly string[], signal: AbortSignal): Promise<void> {
    if (files.length === 0) return;
    const workspace = this.workspace;
    const root = `abfss://${await workspace.id(signal)}@${new URL(workspace.services.settings.urls.oneLake).host}`;
    for (const { target, key } of shortcuts) {
      const table = `${root}/${await workspace.itemId("Lakehouse", target.itemName, signal)}/Tables/${key.schema}/${key.object}`;
      const paths = files.map((file) => `${table}/${file}`);
      const title = `open ${itemId(target)}/${nameInItem(key)}`;
      await (await this.worker(target, signal)).call(z.null(), {
        method: "open_files",
        arguments: { paths },
        title,
        signal,
      });
    }
  }

  close(): Promise<void> {
    return this.spark.close();
  }

  /** A session must be attached to some Lakehouse. Weaver's code names every Lakehouse in full, so any will do. */
  private async worker(lakehouse: ItemKey, signal: AbortSignal): Promise<SparkWorker> {
    const { fabric, settings } = this.workspace.services;
    const lakehouseId = await this.workspace.itemId("Lakehouse", lakehouse.itemName, signal);
    const path = await this.workspace.path(`lakehouses/${lakehouseId}/livyapi/versions/2023-12-01/sessions`, signal);
    const id = await this.environment?.id(signal);
    const wanted = id ? { conf: { "spark.fabric.environmentDetails": JSON.stringify({ id }) } } : {};
    signal.throwIfAborted();
    return this.spark.worker({
      http: fabric,
      path,
      wanted,
      pollMilliseconds: settings.pollMilliseconds,
      outageMilliseconds: settings.outageMilliseconds,
    });
  }
}

function resultOf({ status, rows, messages: [first] }: z.infer<typeof weaverNode>): NodeResult {
  const problem = first && { code: first.code, message: rows?.error_message ?? first.message };
  if (!rows)
    throw new HeddleError(problem ?? { code: "primitive_failure", message: `Weaver's load ended as ${status}.` });
  const finished = status === "succeeded" || status === "succeeded_with_rejects" || status === "skipped";
  return {
    outcome: finished ? status : rows.is_refusal ? "refused" : "failed",
    counts: {
      read: rows.rows_read,
      inserted: rows.rows_inserted,
      updated: rows.rows_updated,
      deleted: rows.rows_deleted,
      rejected: rows.rows_rejected,
    },
    problem,
    bookmark: parseInstant(rows.bookmark_datetime ?? "")?.instant,
  };
}
