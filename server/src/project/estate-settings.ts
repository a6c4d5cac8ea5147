// An estate as `heddle.yml` or `workspace-config.yml` describes it. `${NAME}` is kept unexpanded.
import { type ItemKey, itemId } from "../estate/identity";

/** How many nodes may run at once. The Warehouse limit is for each Warehouse. */
export interface LaneLimits {
  readonly warehouse: number;
  readonly spark: number;
}

export interface CommonSettings {
  readonly name: string;
  readonly protected: boolean;
  /** Item ID -> physical name. An item that is left out keeps its own name. */
  readonly targets: Readonly<Record<string, string>>;
  /** Name -> connection string, for Source documents. */
  readonly connections: Readonly<Record<string, string>>;
  readonly lanes: LaneLimits;
}

export interface DuckDbSettings extends CommonSettings {
  readonly engine: "duckdb";
  /** Such as `2GB`. Work beyond it spills to disk. */
  readonly memoryLimit?: string;
}

export interface SqlServerLogin {
  /** `host` or `host:port` */
  readonly server: string;
  /** Left out for Microsoft Entra sign-in. */
  readonly user?: string;
  readonly password?: string;
  readonly domain?: string;
  readonly ca?: string;
  readonly trustServerCertificate: boolean;
}

export interface CatalogueServer extends SqlServerLogin {
  /** A database. */
  readonly catalogue: string;
}

export interface SqlServerSettings extends CommonSettings, CatalogueServer {
  readonly engine: "sqlserver";
}

export interface SparkSettings extends CommonSettings {
  readonly engine: "spark";
  readonly livy: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly sparkSettings: Readonly<Record<string, string>>;
  /** The SQL Server database that holds the catalogue. Left out, the catalogue is local. */
  readonly catalogueServer?: CatalogueServer;
}

export interface FabricSettings extends CommonSettings {
  readonly engine: "fabric";
  readonly workspace: string;
  /** `Warehouse/Name`. Without one, only semantic models refresh. */
  readonly catalogue?: string;
  readonly environment?: string;
  readonly mirror?: string;
}

export type EstateSettings = DuckDbSettings | SqlServerSettings | SparkSettings | FabricSettings;

/** An item's physical name. */
export function targetNameOf({ targets }: Pick<EstateSettings, "targets">, item: ItemKey): string {
  return targets[itemId(item)] ?? item.itemName;
}

/** The options with which a command says where it runs. Paths are absolute. */
export interface EstateChoice {
  readonly project?: string;
  readonly estate?: string;
  readonly workspace?: string;
  readonly workspaceConfig?: string;
  readonly catalogue?: string;
  readonly environment?: string;
}

/** Whether the options name an estate, so that no default applies. */
export function namesEstate({ estate, workspace, workspaceConfig }: EstateChoice): boolean {
  return (estate ?? workspace ?? workspaceConfig) !== undefined;
}

/** A project's folder and the one estate that a command works on. */
export interface Site {
  readonly root: string;
  readonly settings: EstateSettings;
}
