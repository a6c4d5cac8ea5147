// What `heddle.yml` may hold.
import { parseItemId } from "../estate/identity";
import type { Span } from "../estate/problem";
import type { CatalogueServer, CommonSettings, EstateSettings, LaneLimits } from "./estate-settings";
import { Fault, type FileReading } from "./file-reading";
import { type KeyTable, key, type Mapping, readKeys, required, type ValueType } from "./yaml/keys";
import { entryOf, type YamlNode } from "./yaml/node";
import {
  boolean,
  integer,
  invalidValue,
  mapOf,
  matching,
  oneOf,
  recordOf,
  refined,
  text,
  verbatim,
} from "./yaml/values";

export const DEFAULT_LANES: LaneLimits = { warehouse: 4, spark: 4 };

/** A name that is safe as a file's name, and as a Fabric item's. */
const PHYSICAL_NAME = /^(?!\.+$)[^/\\:*?"<>|]+$/;
export const physicalName = matching(PHYSICAL_NAME, 'a bare name, without / \\ : * ? " < > or |');
const fabricCatalogue = matching(/^Warehouse\/[^/]+$/, "the form Warehouse/Name");

/** Item ID -> physical name. */
export function targetsOf(target: ValueType<string>): ValueType<Record<string, string>> {
  return refined(mapOf(target), (targets, _node, _key, file) => {
    const holders = new Map<string, string>();
    for (const { name, value } of targets) {
      const item = parseItemId(name.text);
      const physical = `${item?.itemType}/${value}`.toLowerCase();
      const holder = holders.get(physical);
      if (!item) {
        file.report(name, "invalid_value", `${name.text} is not an item.`, {
          help: "Write Warehouse/Name or Lakehouse/Name.",
        });
      } else if (holder !== undefined) {
        file.report(name, "shared_target", `${holder} and ${name.text} share the target ${value}.`, {
          help: "Give each item its own.",
        });
      }
      holders.set(physical, name.text);
    }
    return recordOf(targets);
  });
}

const engine = oneOf("duckdb", "sqlserver", "spark", "fabric");

const COMMON_KEYS = {
  engine: key(engine, "What runs the SQL and holds the tables."),
  protected: key(boolean, "Whether the editor shows this estate in red and asks before every run."),
  targets: key(targetsOf(physicalName), "The physical name of each item. An item that is left out keeps its own."),
  connections: key(refined(mapOf(text), recordOf), "Connection strings, by the names that Source documents use."),
  "warehouse concurrency": key(integer(1), "How many nodes may run at once in each Warehouse. The default is 4."),
  "spark concurrency": key(integer(1), "How many nodes may run at once in all Lakehouses. The default is 4."),
};

export const FABRIC_KEYS = {
  workspace: key(text, "The Fabric workspace's name."),
  catalogue: key(fabricCatalogue, "The Warehouse that holds Weaver's catalogue, as Warehouse/Name."),
  environment: key(
    matching(/^([^/]+\/)?[^/]+$/, "the form Name or Workspace/Name"),
    "The Fabric environment in which Spark runs, as Name or Workspace/Name.",
  ),
  mirror: key(
    matching(/^([^/]+\/)?Warehouse\/[^/]+$/, "the form Warehouse/Name or Workspace/Warehouse/Name"),
    "The catalogue that this estate mirrors, as [Workspace/]Warehouse/Name.",
  ),
};

const SERVER_KEYS = {
  server: key(text, "SQL Server, Azure SQL or a Fabric Warehouse, as host or host:port."),
  user: key(text, "The login. Leave it out for Microsoft Entra sign-in."),
  password: key(verbatim, "The login's password. Write ${NAME} to keep it out of this file."),
  domain: key(text, "The Windows domain, for an NTLM login."),
  ca: key(text, "A PEM file of the authority that signed the server's certificate."),
  "trust server certificate": key(boolean, "Whether to accept the server's certificate without checking it."),
  catalogue: key(text, "The database that holds the catalogue. On Azure SQL it must be the target's own."),
};

const ENGINE_KEYS = {
  duckdb: {
    ...COMMON_KEYS,
    "memory limit": key(
      matching(/^\d+(\.\d+)? ?[KMGT]i?B$/i, "a size such as 2GB"),
      "How much memory DuckDB may use, such as 2GB. Work beyond it spills to disk.",
    ),
  },
  sqlserver: { ...COMMON_KEYS, ...SERVER_KEYS },
  spark: {
    ...COMMON_KEYS,
    livy: key(text, "The address of a Livy endpoint."),
    headers: key(refined(mapOf(text), recordOf), "HTTP headers for Livy, such as Authorization."),
    "spark settings": key(refined(mapOf(text), recordOf), "Spark's settings for each session, by name."),
    ...SERVER_KEYS,
    server: key(text, "A SQL Server for the catalogue, as host or host:port. Leave it out for a local catalogue."),
  },
  fabric: { ...COMMON_KEYS, ...FABRIC_KEYS },
} satisfies Record<EstateSettings["engine"], KeyTable>;

const ANY_ENGINE_KEYS: KeyTable = Object.assign({}, ...Object.values(ENGINE_KEYS));

function readEstate(node: YamlNode, name: string, file: FileReading): EstateSettings | undefined {
  const written = entryOf(node, "engine");
  if (!written) {
    readKeys(node, ANY_ENGINE_KEYS, "an estate", file);
    if (file.problems.some(({ suggestion }) => suggestion === "engine")) return undefined;
    throw new Fault(node, "missing_key", `The estate ${name} needs the key engine.`, {
      help: `Choose one of: ${engine.choices?.join(", ")}.`,
    });
  }
  const chosen = engine.read(written.value, "engine", file);
  const what = `a ${chosen} estate`;
  const owner: Span = written.value;
  const read = <Table extends KeyTable>(table: Table): Mapping<Table> =>
    readKeys(node, table, what, file, ANY_ENGINE_KEYS);
  const common = ({ values }: Mapping<typeof COMMON_KEYS>): CommonSettings => ({
    name,
    protected: values.protected ?? false,
    targets: values.targets ?? {},
    connections: values.connections ?? {},
    lanes: {
      warehouse: values["warehouse concurrency"] ?? DEFAULT_LANES.warehouse,
      spark: values["spark concurrency"] ?? DEFAULT_LANES.spark,
    },
  });
  const serverOf = (keys: Mapping<typeof SERVER_KEYS>, what: string): CatalogueServer | undefined => {
    const { user, password, domain, ca } = keys.values;
    const server = required(keys, "server", owner, what, file);
    const catalogue = required(keys, "catalogue", owner, what, file);
    if (keys.entries.user) required(keys, "password", keys.entries.user.key, "a login with a user", file);
    const ofLogin = keys.entries.password ?? keys.entries.domain;
    if (ofLogin) required(keys, "user", ofLogin.key, `a login with a ${ofLogin.key.text}`, file);
    if (server === undefined || catalogue === undefined) return undefined;
    const trustServerCertificate = keys.values["trust server certificate"] ?? false;
    return { server, user, password, domain, ca, trustServerCertificate, catalogue };
  };

  switch (chosen) {
    case "duckdb": {
      const keys = read(ENGINE_KEYS.duckdb);
      return { ...common(keys), engine: chosen, memoryLimit: keys.values["memory limit"] };
    }
    case "sqlserver": {
      const keys = read(ENGINE_KEYS.sqlserver);
      const server = serverOf(keys, what);
      return server && { ...common(keys), engine: chosen, ...server };
    }
    case "spark": {
      const keys = read(ENGINE_KEYS.spark);
      const livy = required(keys, "livy", owner, what, file);
      const { headers = {}, "spark settings": sparkSettings = {} } = keys.values;
      const hasServer = Object.keys(SERVER_KEYS).some((each) => each in keys.entries);
      const catalogueServer = hasServer ? serverOf(keys, "a catalogue in SQL Server") : undefined;
      if (livy === undefined) return undefined;
      return { ...common(keys), engine: chosen, livy, headers, sparkSettings, catalogueServer };
    }
    case "fabric": {
      const keys = read(ENGINE_KEYS.fabric);
      const { catalogue, environment, mirror } = keys.values;
      const workspace = required(keys, "workspace", owner, what, file);
      if (workspace === undefined) return undefined;
      return { ...common(keys), engine: chosen, workspace, catalogue, environment, mirror };
    }
  }
}

const estate: ValueType<EstateSettings | undefined> = {
  block: "map",
  read: readEstate,
  keys(present) {
    const chosen = present.get("engine") ?? "";
    return Object.entries(ENGINE_KEYS).find(([name]) => name === chosen)?.[1] ?? { engine: COMMON_KEYS.engine };
  },
};

const estates = refined(mapOf(estate), (named) => {
  // A name is also a folder's, under `.heddle`.
  const folders = new Set<string>();
  for (const { name } of named) {
    if (!PHYSICAL_NAME.test(name.text)) {
      throw invalidValue(name, `An estate's name cannot hold / \\ : * ? " < > or |, nor be dots alone.`);
    }
    if (folders.has(name.text.toLowerCase())) {
      throw invalidValue(name, `Another estate's name differs from ${name.text} only by case.`);
    }
    folders.add(name.text.toLowerCase());
  }
  return named.flatMap(({ value }) => value ?? []);
});

export const CONFIGURATION_KEYS = {
  default: key(text, "The estate to use when a command names none. Without it, the first."),
  estates: key(estates, "The places where this project is installed, by name."),
};
