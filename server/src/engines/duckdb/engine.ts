import type { Site } from "../../project/estate-settings";
import { cataloguedIn, type HeddleEngine } from "../engine";
import { localStore } from "../local-directory";
import type { DuckDbTargets } from "./targets";

export function openDuckDb(site: Site): HeddleEngine {
  const store = localStore(site);
  let targets: DuckDbTargets | undefined;
  return {
    ...cataloguedIn(store),
    sharesWork: false,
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
