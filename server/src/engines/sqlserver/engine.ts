// An estate that Heddle builds in SQL Server, Azure SQL or a Fabric Warehouse.
import type { Site, SqlServerSettings } from "../../project/estate-settings";
import { expandVariables } from "../../project/variables";
import type { Host } from "../../run/host";
import { TdsPool } from "../../tds/pool";
import { cataloguedIn, type HeddleEngine } from "../engine";
import { loginOf } from "../tds/estate-login";
import { platformOf } from "../tds/platform";
import { TdsStore } from "../tds/store";
import type { SqlServerTargets } from "./targets";

type SqlServerSite = Site & { readonly settings: SqlServerSettings };

export async function openSqlServer(written: SqlServerSite, host: Host): Promise<HeddleEngine> {
  const login = await loginOf(written.root, written.settings, host);
  const expand = (text: string): Promise<string> => expandVariables(text, (name) => host.variable(name));
  const targetNames: Record<string, string> = {};
  for (const [item, name] of Object.entries(written.settings.targets)) targetNames[item] = await expand(name);
  const catalogue = await expand(written.settings.catalogue);
  const site = { ...written, settings: { ...written.settings, catalogue, targets: targetNames } };
  const platform = platformOf(login.server);

  const pools = new Map<string, TdsPool>();
  const poolOf = (database: string): TdsPool => {
    const pool = pools.get(database) ?? new TdsPool({ ...login, database }, host.interrupted);
    pools.set(database, pool);
    return pool;
  };
  const store = new TdsStore(poolOf(catalogue), platform, `database ${catalogue}`);
  let targets: SqlServerTargets | undefined;
  return {
    ...cataloguedIn(store),
    sharesWork: true,
    async targets() {
      const { SqlServerTargets } = await import("./targets");
      targets ??= new SqlServerTargets(site, platform, poolOf);
      return targets;
    },
    async close() {
      await Promise.all([targets?.close(), ...[...pools.values()].map((pool) => pool.close())]);
    },
  };
}
