import type { Store } from "../../catalogue/store";
import type { ItemKey } from "../../estate/identity";
import type { Host } from "../../run/host";
import { SCOPES, signIn } from "../../run/sign-in";
import { TdsPool } from "../../tds/pool";
import { FABRIC_WAREHOUSE } from "../tds/platform";
import { TdsStore } from "../tds/store";
import type { Workspace } from "./workspace";

/** The SQL side of a workspace: its Warehouses, and the SQL analytics endpoints of its Lakehouses. */
export class Warehouses {
  private readonly pools = new Map<string, TdsPool>();

  constructor(
    private readonly workspace: Workspace,
    private readonly host: Host,
  ) {}

  /** Takes a physical item, which is not looked for until a connection is needed. */
  pool({ itemType, itemName }: ItemKey): TdsPool {
    const { workspace, host } = this;
    const id = `${itemType}/${itemName}`;
    const pool =
      this.pools.get(id) ??
      new TdsPool(
        async () => ({
          server:
            itemType === "Lakehouse"
              ? (await workspace.sqlEndpoint(itemName)).host
              : await workspace.warehouseHost(itemName),
          database: itemName,
          credentials: { kind: "entra", token: () => signIn(host)(SCOPES.sql) },
          onFabric: true,
        }),
        host.interrupted,
      );
    this.pools.set(id, pool);
    return pool;
  }

  /** The catalogue in a Warehouse. */
  catalogue(itemName: string): Store {
    return new TdsStore(this.pool({ itemType: "Warehouse", itemName }), FABRIC_WAREHOUSE, `Warehouse/${itemName}`);
  }

  async close(): Promise<void> {
    await Promise.all([...this.pools.values()].map((pool) => pool.close()));
  }
}
