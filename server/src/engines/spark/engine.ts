import type { SparkSettings } from "../../project/estate-settings";
import { now } from "../../run/clock";
import type { Host } from "../../run/host";
import { cataloguedIn, type HeddleEngine } from "../engine";
import { localStore } from "../local-directory";
import type { SparkTargets } from "./targets";

export async function openSpark(site: { root: string; settings: SparkSettings }, host: Host): Promise<HeddleEngine> {
  const { catalogueServer } = site.settings;
  const { store, clock } = catalogueServer
    ? await (await import("./server-catalogue")).serverCatalogue(site.root, catalogueServer, host)
    : { store: localStore(site), clock: async () => now() };
  let targets: SparkTargets | undefined;
  return {
    ...cataloguedIn(store),
    sharesWork: true,
    async targets() {
      targets ??= await (await import("./targets")).SparkTargets.create(site.settings, host, clock);
      return targets;
    },
    async close() {
      await Promise.all([targets?.close(), store.close()]);
    },
  };
}
