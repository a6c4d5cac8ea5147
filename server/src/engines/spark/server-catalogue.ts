import type { Store } from "../../catalogue/store";
import type { Instant } from "../../estate/instant";
import type { CatalogueServer } from "../../project/estate-settings";
import { expandVariables } from "../../project/variables";
import type { Host } from "../../run/host";
import { TdsPool } from "../../tds/pool";
import { serverClock } from "../tds/clock";
import { loginOf } from "../tds/estate-login";
import { platformOf } from "../tds/platform";
import { TdsStore } from "../tds/store";

/** A catalogue that several machines share, and with it the one clock that they all stamp rows by. */
export async function serverCatalogue(
  root: string,
  settings: CatalogueServer,
  host: Host,
): Promise<{ store: Store; clock: () => Promise<Instant> }> {
  const login = await loginOf(root, settings, host);
  const database = await expandVariables(settings.catalogue, (name) => host.variable(name));
  const pool = new TdsPool({ ...login, database }, host.interrupted);
  return {
    store: new TdsStore(pool, platformOf(login.server), `database ${database}`),
    clock: serverClock(() => pool),
  };
}
