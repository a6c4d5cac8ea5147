import type { Site } from "../project/estate-settings";
import type { Host } from "../run/host";
import type { Engine } from "./engine";

/** Loads the code of the estate's engine, and of no other. */
export async function openEngine(site: Site, host: Host): Promise<Engine> {
  switch (site.settings.engine) {
    case "duckdb":
      return (await import("./duckdb/engine")).openDuckDb(site);
    case "spark":
      return (await import("./spark/engine")).openSpark({ ...site, settings: site.settings }, host);
    case "fabric":
      return new (await import("./fabric/engine")).FabricEngine({ ...site, settings: site.settings }, host);
    case "sqlserver":
      return (await import("./sqlserver/engine")).openSqlServer({ ...site, settings: site.settings }, host);
  }
}
