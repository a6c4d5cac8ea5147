import { estateOf, readCatalogueRows } from "../../catalogue/read-estate";
import type { Site } from "../../project/estate-settings";
import type { HeddleEngine } from "../engine";
import { localStore } from "../local-directory";
import type { DuckDbTargets } from "./targets";

export function openDuckDb(site: Site): HeddleEngine {
  const store = localStore(site);
  let targets: DuckDbTargets | undefined;
  return {
    installedBy: "heddle",
    catalogue: store,
    records: store,
    sharesWork: false,
    readEstate: async () => estateOf(await readCatalogueRows(store), "heddle"),
    async targets(access) {
      targets ??= await (await import("./targets")).DuckDbTargets.create(site, store, access);
      return targets;
    },
    async close() {
      targets?.close();
      await store.close();
    },
  };
}
