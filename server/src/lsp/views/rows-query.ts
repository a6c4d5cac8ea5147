import { quote as sparkName } from "../../engines/spark/dialect";
import { dottedName, itemId, type ObjectKey, type ObjectName } from "../../estate/identity";
import { evidenceName } from "../../load/evidence";
import type { EstateSettings } from "../../project/estate-settings";
import type { RowsQuery } from "../../protocol/messages";
import { quoteName as duckDbName } from "../../sources/duckdb-text";
import { qualified } from "../../tds/text";

/** On Fabric, a Lakehouse answers through its SQL endpoint, so in T-SQL. */
function firstRows({ engine }: EstateSettings, { schema, object }: ObjectName, rows: number): string {
  if (engine === "sqlserver" || engine === "fabric") return `select top (${rows}) * from ${qualified(schema, object)}`;
  const quote = engine === "spark" ? sparkName : duckDbName;
  return `select * from ${quote(schema)}.${quote(object)} limit ${rows}`;
}

export function rowsQuery(settings: EstateSettings, key: ObjectKey, rejects: boolean, rows: number): RowsQuery {
  const name = rejects ? evidenceName(key) : key;
  const sql = firstRows(settings, name, Math.trunc(rows));
  return {
    title: rejects ? `Rejects of ${dottedName(key)}` : dottedName(key),
    source: `${dottedName(name)} in ${itemId(key)} (${settings.name})`,
    arguments: ["query", "--json", "--item", itemId(key), sql],
  };
}
