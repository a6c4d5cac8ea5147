// A random estate in six layers. Its tables are tiny, so a run measures the tool and not the engine.
import { uniformInt } from "pure-rand/distribution/uniformInt";
import { xoroshiro128plus } from "pure-rand/generator/xoroshiro128plus";

export interface Table {
  readonly schema: string;
  /** `T` and a number, and so unique without its schema. */
  readonly name: string;
  readonly parents: readonly Table[];
  /** The `amount` of each row, by `id` from 1. */
  readonly amounts: readonly number[];
}

const LAYERS = ["Raw", "Stage", "Core", "Fact", "Mart", "Report"];
const ROOT_AMOUNTS = Array.from({ length: 50 }, (_, row) => (row * 53) % 97);

/** Draws whole numbers from 0 up to, but not including, a limit. */
export function seededDraws(seed: number): (limit: number) => number {
  const generator = xoroshiro128plus(seed);
  generator.jump();
  return (limit) => uniformInt(generator, 0, limit - 1);
}

/** Upstream first. Each table past the first layer reads one of the layer before, and up to two of any earlier one. */
export function layeredEstate(size: number, seed: number): Table[] {
  const draw = seededDraws(seed);
  const width = Math.ceil(size / LAYERS.length);
  const tables: Table[] = [];
  for (const schema of LAYERS) {
    const earlier = tables.length;
    while (tables.length < Math.min(size, earlier + width)) {
      const picks =
        earlier === 0 ? [] : [earlier - 1 - draw(width), ...Array.from({ length: draw(3) }, () => draw(earlier))];
      const parents = [...new Set(picks)].flatMap((at) => tables[at] ?? []);
      const summed = (row: number): number => parents.reduce((sum, { amounts }) => sum + (amounts[row] ?? 0), 0) % 1000;
      const amounts = earlier === 0 ? ROOT_AMOUNTS : ROOT_AMOUNTS.map((_, row) => summed(row));
      tables.push({ schema, name: `T${tables.length}`, parents, amounts });
    }
  }
  return tables;
}

export const qualified = ({ schema, name }: Pick<Table, "schema" | "name">): string => `${schema}.${name}`;

/** `refer` spells a parent in the tool's own way. */
export function queryOf({ parents: [first, ...others] }: Table, refer: (parent: Table) => string): string {
  if (!first) {
    const rows = ROOT_AMOUNTS.map((amount, row) => `(${row + 1}, ${amount})`);
    return `select id, amount from (values ${rows.join(", ")}) as given (id, amount)`;
  }
  const amounts = ["a.amount", ...others.map((_, at) => `b${at}.amount`)];
  const joins = others.map((parent, at) => `join ${refer(parent)} as b${at} on b${at}.id = a.id`);
  return [`select a.id, (${amounts.join(" + ")}) % 1000 as amount`, `from ${refer(first)} as a`, ...joins].join("\n");
}

/** The table and all that depends on it. */
export function withDescendants(root: Table, tables: readonly Table[]): Table[] {
  const found = new Set([root]);
  for (const table of tables) if (table.parents.some((parent) => found.has(parent))) found.add(table);
  return [...found];
}
