// Temporary views that authored SQL reads instead of real tables: copies of the catalogue's tables, and empty tables.
import type { CatalogueCopy } from "../../catalogue/copies";
import { type AnyRow, latestRows, type StoredType } from "../../catalogue/store";
import { HeddleError } from "../../common/problem";
import { foldedName, type ObjectName } from "../../estate/identity";
import type { Body } from "../../ports/session";
import { quote, text } from "../../sql/spark";

const TYPES: Partial<Record<StoredType, string>> = { instant: "TIMESTAMP", integer: "BIGINT", flag: "BOOLEAN" };
const LARGEST_COPY_MEGABYTES = 16;

export interface StandIns {
  readonly statements: readonly string[];
  viewOf(name: ObjectName): string | undefined;
}

export async function standInsFor({ catalogue, standIns }: Pick<Body, "catalogue" | "standIns">): Promise<StandIns> {
  const copies = catalogue.map(async (copy) => ({
    name: { schema: "_", object: copy.table.name },
    query: await copyQuery(copy),
  }));
  const queries = [
    ...(await Promise.all(copies)),
    ...standIns.map(({ name, columns }) => {
      const nulls = columns.map((column) => `cast(null as ${column.type}) as ${quote(column.name)}`);
      return { name, query: `select ${nulls.join(", ")} where false` };
    }),
  ];
  const views = new Map(queries.map(({ name }, at) => [foldedName(name), `_heddle_stand_in_${at}`]));
  const viewOf = (name: ObjectName): string | undefined => views.get(foldedName(name));
  return {
    viewOf,
    statements: queries.map(({ name, query }) => `create or replace temp view ${viewOf(name)} as ${query}`),
  };
}

async function copyQuery({ table, stored, journal }: CatalogueCopy): Promise<string> {
  const columns = Object.entries(table.columns);
  const jsonOf = (rows: readonly AnyRow[]): string =>
    JSON.stringify(rows.map((row) => columns.map(([field]) => row[field]?.toString() ?? null)));
  const pages: (readonly AnyRow[])[] = [];
  let size = 0;
  for await (const page of stored()) {
    pages.push(page);
    size += jsonOf(page).length;
    if (size <= LARGEST_COPY_MEGABYTES * 2 ** 20) continue;
    const message = `_.${table.name} is larger than the ${LARGEST_COPY_MEGABYTES} MB that can be copied to Spark.`;
    throw new HeddleError({ code: "limit_exceeded", message, help: "Read it where the catalogue is." });
  }
  const rows = jsonOf(latestRows(table, [...pages, journal].flat()));
  const values = columns.map(
    ([, { name, type }], at) => `cast(cells[${at}] as ${TYPES[type] ?? "STRING"}) as ${quote(name)}`,
  );
  return `select ${values.join(", ")} from explode(from_json(${text(rows)}, 'array<array<string>>')) as _c (cells)`;
}
