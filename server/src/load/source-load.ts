// Loads a table from its Source: each batch is typed in DuckDB, carried to the table's engine and published.
import type { Column, SourceBody } from "../estate/definition";
import type { NodeContext, NodeResult } from "../run/executor";
import { readerOf } from "../sources/readers";
import type { Batch, Published, SourceContext } from "../sources/source";
import { findColumn } from "./columns";
import { columnsToAdd, conform, conformClaims } from "./conform";
import { readMark, setMark } from "./marks";
import type { Relation, SourceBridge } from "./session";
import type { TableLoad } from "./table-load";

export type SourceSetting = Pick<SourceContext, "site" | "host" | "folderDirectory">;

export async function loadFromSource(
  load: TableLoad,
  body: SourceBody,
  setting: SourceSetting,
  { signal, report }: NodeContext,
): Promise<Partial<NodeResult>> {
  const { table } = load;
  const { session, definition } = table;
  const bridge = await session.openBridge?.();
  if (!bridge) throw table.error("source_unsupported", "This engine takes no Source.", "Write the table in SQL.");
  const reader = await readerOf(body.source);
  return reader.read({
    ...setting,
    definition,
    body,
    signal,
    report,
    scratch: bridge.scratch,
    request: load.publishing.request,
    position: await readMark(session, definition.key, "position"),
    get columns() {
      return scratchColumns(load, bridge);
    },
    note: (note) => load.notes.push(note),
    advance: (position) => session.publish(setMark(session.dialect, definition.key, "position", position)),
    async publish(batch) {
      try {
        return await publishBatch(load, body, bridge, batch);
      } finally {
        if (!signal.aborted)
          await Promise.all([...new Set([session, bridge.scratch])].map((each) => each.discardWork()));
      }
    },
  });
}

function scratchColumns({ table }: TableLoad, bridge: SourceBridge): Column[] {
  return table.columns.map(({ name, type }) => ({ name, type: bridge.scratchType(type) }));
}

async function publishBatch(load: TableLoad, body: SourceBody, bridge: SourceBridge, batch: Batch): Promise<Published> {
  const { table } = load;
  const { scratch, carry = async (rows) => rows } = bridge;
  const relationOf = async (query: string): Promise<Relation> => ({
    from: `(${query})`,
    columns: await scratch.describe(query),
    stored: false,
  });
  const given = await relationOf(batch.rows);
  const isHelper = ({ name }: Column): boolean =>
    (name === batch.latestBy || name === batch.origin) && !findColumn(table.columns, name);
  const helpers = given.columns.filter(isHelper);

  const added: Column[] = [];
  for (const { name, type } of columnsToAdd(
    table,
    given.columns.filter((column) => !isHelper(column)),
  )) {
    added.push({ name, type: bridge.columnType((await batch.inferType?.(name)) ?? type) });
  }
  await load.addColumns(added);

  const typed = await conform(scratch, given, [...scratchColumns(load, bridge), ...helpers]);
  const carried = "value" in typed ? typed : await carry(typed);
  const rows =
    "value" in carried
      ? carried
      : await conform(table.session, carried, [...table.columns, ...carried.columns.filter(isHelper)]);
  if ("value" in rows) throw load.misfitError(rows, await batch.locate?.(rows.column.name, rows.value));

  const claims = batch.deletes && conformClaims(table, await carry(await relationOf(batch.deletes)));
  const { latestBy, origin, position = load.reloading ? null : undefined } = batch;
  const delivery = { rows, claims, latestBy, origin, position, minimumRows: body.minimumRows };
  return load.deliver(delivery, !table.definition.incremental || batch.replacesAll === true);
}
