// An estate that Heddle builds in SQL Server, Azure SQL or a Fabric Warehouse.
import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { estateOf, readCatalogueRows } from "../../catalogue/read-estate";
import { HeddleError, messageOf } from "../../estate/problem";
import type { Site, SqlServerSettings } from "../../project/estate-settings";
import { expandVariables } from "../../project/variables";
import type { Host } from "../../run/host";
import { SCOPES, signIn } from "../../run/sign-in";
import type { Credentials, TdsLogin } from "../../tds/login";
import { TdsPool } from "../../tds/pool";
import type { HeddleEngine } from "../engine";
import { platformOf } from "../tds/platform";
import { TdsStore } from "../tds/store";
import type { SqlServerTargets } from "./targets";

type SqlServerSite = Site & { readonly settings: SqlServerSettings };

async function loginOf({ root, settings }: SqlServerSite, host: Host): Promise<TdsLogin> {
  const expand = (text: string): Promise<string> => expandVariables(text, (name) => host.variable(name));
  const optional = async (text?: string): Promise<string | undefined> => text && expand(text);
  // In turn, as the editor may have to ask a person for each.
  const server = await expand(settings.server);
  const user = await optional(settings.user);
  const password = await expand(settings.password ?? "");
  const domain = await optional(settings.domain);
  const ca = await optional(settings.ca);

  let credentials: Credentials = { kind: "entra", token: () => signIn(host)(SCOPES.sql) };
  if (user !== undefined)
    credentials = domain ? { kind: "ntlm", user, password, domain } : { kind: "sql", user, password };
  const { trustServerCertificate } = settings;
  return { server, credentials, trustServerCertificate, ca: ca && (await readAuthority(resolve(root, ca))) };
}

function readAuthority(file: string): Promise<string> {
  return readFile(file, "utf8").catch((error) => {
    const message = `The estate's \`ca\` could not be read: ${messageOf(error)}.`;
    throw new HeddleError({ code: "ca_unreadable", message, help: "Name a PEM file, from the project's root." });
  });
}

export async function openSqlServer(written: SqlServerSite, host: Host): Promise<HeddleEngine> {
  const login = await loginOf(written, host);
  const expand = (text: string): Promise<string> => expandVariables(text, (name) => host.variable(name));
  const targetNames: Record<string, string> = {};
  for (const [item, name] of Object.entries(written.settings.targets)) targetNames[item] = await expand(name);
  const catalogue = await expand(written.settings.catalogue);
  const site = { ...written, settings: { ...written.settings, catalogue, targets: targetNames } };
  const platform = platformOf(login.server);

  const pools = new Map<string, TdsPool>();
  const poolOf = (database: string): TdsPool => {
    const pool = pools.get(database) ?? new TdsPool({ ...login, database });
    pools.set(database, pool);
    return pool;
  };
  const store = new TdsStore(poolOf(catalogue), platform, `database ${catalogue}`);
  let targets: SqlServerTargets | undefined;
  return {
    installedBy: "heddle",
    catalogue: store,
    records: store,
    sharesWork: true,
    readEstate: async () => estateOf(await readCatalogueRows(store), "heddle"),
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
