import type { CatalogueCopy } from "../../catalogue/copies";
import type { ItemKey } from "../../estate/identity";
import type { Instant } from "../../estate/instant";
import type { QueryResult, Session, Targets } from "../../load/session";
import { type Site, type SqlServerSettings, targetNameOf } from "../../project/estate-settings";
import type { TdsPool } from "../../tds/pool";
import type { Database } from "../duckdb/database";
import { serverClock } from "../tds/clock";
import type { Platform } from "../tds/platform";
import { readOnlyQuery } from "../tds/query";
import { runContext, showCatalogue } from "./catalogue-views";
import { SqlServerSession } from "./session";

/** Each item is a database of one server. */
export class SqlServerTargets implements Targets {
  private readonly showing = new Map<string, Promise<void>>();
  private scratch: Promise<Database> | undefined;
  private readonly clock = serverClock(() => this.poolOf(this.site.settings.catalogue));

  constructor(
    private readonly site: Site & { readonly settings: SqlServerSettings },
    private readonly platform: Platform,
    private readonly poolOf: (database: string) => TdsPool,
  ) {}

  async open(items: readonly ItemKey[]): Promise<void> {
    const databases = new Set(items.map((item) => this.databaseOf(item)));
    await Promise.all([...databases].map((database) => this.poolOf(database).read(async () => {})));
  }

  async session(item: ItemKey, signal: AbortSignal): Promise<Session> {
    const database = this.databaseOf(item);
    return new SqlServerSession(await this.poolOf(database).lend(signal), {
      platform: this.platform,
      database,
      signal,
      databaseOf: (other) => this.databaseOf(other),
      showCatalogue: () => this.showCatalogue(database),
      openScratch: async () => {
        this.scratch ??= import("../duckdb/database").then(({ Database }) => Database.open(this.site));
        return (await this.scratch).openScratch(signal);
      },
    });
  }

  now(): Promise<Instant> {
    return this.clock();
  }

  async query(item: ItemKey, sql: string, copies: readonly CatalogueCopy[], signal: AbortSignal): Promise<QueryResult> {
    const connection = await this.poolOf(this.databaseOf(item)).dedicated(signal);
    if (runContext(copies)) await connection.query(runContext(copies), { signal });
    return readOnlyQuery(connection, sql, signal);
  }

  async close(): Promise<void> {
    (await this.scratch?.catch(() => undefined))?.close();
  }

  private databaseOf(item: ItemKey): string {
    return targetNameOf(this.site.settings, item);
  }

  private showCatalogue(database: string): Promise<void> {
    const { catalogue } = this.site.settings;
    const elsewhere = catalogue.toLowerCase() === database.toLowerCase() ? undefined : catalogue;
    const showing =
      this.showing.get(database) ??
      this.poolOf(database).transaction((connection) => showCatalogue(connection, this.platform, elsewhere), {
        repeatable: true,
      });
    this.showing.set(database, showing);
    return showing;
  }
}
