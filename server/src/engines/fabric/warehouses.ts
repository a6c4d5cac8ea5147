import type { Store } from "../../catalogue/store";
import { TdsStore } from "../../catalogue/stores/sqlserver";
import type { ItemKey } from "../../estate/identity";
import { SCOPES, signIn } from "../../network/sign-in";
import { FABRIC_WAREHOUSE } from "../../network/tds/platform";
import { TdsPool } from "../../network/tds/pool";
import type { Host } from "../../system/host";
import type { Workspace } from "./workspace";

/** The SQL side of a workspace: its Warehouses, and the SQL analytics endpoints of its Lakehouses. */
export class Warehouses {
  private readonly pools = new Map<string, TdsPool>();

  constructor(
    private readonly workspace: Workspace,
    private readonly host: Host,
  ) {}

  /** The pool for a physical item. The item is not looked up in Fabric until a connection is needed. */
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
