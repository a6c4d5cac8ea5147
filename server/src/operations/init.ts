import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { HeddleError } from "../common/problem";
import { listed } from "../common/wording";
import { CONFIGURATION_FILE, WORKSPACE_CONFIG_FILE } from "../project/root";

/** `heddle.yml` is written last, so that the folder counts as a project only once every file exists. */
const STARTER: Readonly<Record<string, string>> = {
  "data/orders.csv": `order_id,product,quantity,price,ordered_on
1,Linen thread,4,3.50,2026-01-05
2,Shuttle,1,24.00,2026-01-05
3,Linen thread,10,3.25,2026-01-06
4,Reed,2,41.90,2026-01-07
`,
  "Warehouse/Shop/Raw.Orders.yml": `Table ID: Raw.Orders
Description: Orders as they were delivered.
Primary key: order_id
Source:
  files: data/orders*.csv
`,
  "Warehouse/Shop/Sales.Product.sql": `/*
Table ID: Sales.Product
Description: What each product has earned.
Primary key: product
*/
select product, sum(quantity) as sold, sum(quantity * price) as revenue
from Raw.Orders
group by product
`,
  "shop.load": `# Each command is planned as you type it. Its message says what would run.
everything: load
sales: load Warehouse/Shop --name 'Sales[.].*' --ancestors
`,
  [CONFIGURATION_FILE]: `estates:
  local:
    engine: duckdb
`,
};

export interface Initialised {
  readonly root: string;
  readonly files: readonly string[];
}

/** Writes a small starter project. Throws, and writes nothing, if any of its files already exists. */
export function init(root: string): Initialised {
  const files = Object.keys(STARTER);
  const taken = [...files, WORKSPACE_CONFIG_FILE].filter((path) => existsSync(join(root, path)));
  if (taken.length > 0) {
    const message = `${root} already has ${listed(taken)}.`;
    throw new HeddleError({ code: "already_exists", message, help: "Name another folder: heddle init DIR." });
  }
  for (const [path, text] of Object.entries(STARTER)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text, { flag: "wx" });
  }
  return { root, files };
}
