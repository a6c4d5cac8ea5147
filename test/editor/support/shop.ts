import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { document, HEDDLE } from "../../support/heddle";
import { workbench } from "./workbench";

export const MARKUP = "<img src=x onerror=alert(1)>";

export const ORDERS = `id,code,amount,note
9007199254740992,007,12345678901234567.89,${MARKUP}
9007199254740993,0E8,0.10,
`;

const table = (name: string, body: string, more = "") => ({
  [`Warehouse/Shop/${name}.sql`]: document(`Table ID: ${name}${more}`, body),
});

const FILES = {
  "heddle.yml": "estates:\n  local: { engine: duckdb }\n  prod: { engine: duckdb, protected: true }\n",
  "shop.load": "nightly: load --continue-on-error\nlive: load --estate prod\n",
  "data/orders.csv": ORDERS,
  "data/rates.csv": "currency,rate\nNOK,11\nSEK,12\n",
  "Warehouse/Shop/Raw.Order.yml": "Table ID: Raw.Order\nPrimary key: id\nSource: { files: data/orders.csv }\n",
  "Warehouse/Shop/Raw.Rate.yml":
    "Table ID: Raw.Rate\nSource: { files: data/rates.csv }\nSchema: { currency: varchar, rate: varchar }\n",
  ...table("Ref.Rate", "select currency, cast(rate as integer) as rate from Raw.Rate"),
  ...table("Sales.Converted", "select id, currency, amount * rate as amount from Raw.Order, Ref.Rate"),
  ...table("Sales.Total", "select currency, sum(amount) as amount from Sales.Converted group by currency"),
  ...table("Sales.Code", "select distinct code from Raw.Order"),
};

/** Runs the command line in the open folder, as a terminal or a scheduler would, and gives its exit code. */
export function inTerminal(...words: string[]) {
  const run = promisify(execFile)(process.execPath, [HEDDLE, ...words], { cwd: workbench.root });
  return run.then(
    () => 0,
    ({ code }) => code,
  );
}

/** Opens a small project, loaded in its local estate, with a protected estate beside it. */
export async function openShop({ trusted = true } = {}) {
  const name = trusted ? "shop" : "untrusted-shop";
  if (!workbench.root.endsWith(`/${name}`)) {
    workbench.root = workbench.folder(name, FILES);
    await Promise.all([inTerminal("load", "--build"), workbench.openWindow(workbench.root, { trusted })]);
    await workbench.statusBar().waitFor();
  }
  await workbench.tidy();
  await workbench.command("heddle.loads.focus");
}
