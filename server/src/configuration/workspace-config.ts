// Weaver's `workspace-config.yml`, which describes one Fabric estate.

import type { FileReading } from "../common/file-reading";
import { fabric } from "../engines/fabric/definition";
import { FABRIC_KEYS, type FabricSettings } from "../engines/fabric/settings";
import { DEFAULT_CONCURRENCY } from "../estate/lanes";
import { key, readKeys, required, type ValueType } from "../project/yaml/keys";
import type { YamlNode } from "../project/yaml/node";
import { integer, invalidValue, mapOf, mappingOf, text } from "../project/yaml/values";
import { physicalName, targetsOf } from "./estate-keys";

const namedTarget = mappingOf({ name: key(physicalName, "The Fabric item's name.") });

const target: ValueType<string> = {
  read(node, item, file) {
    if (node.kind !== "map") return physicalName.read(node, item, file);
    const { name } = namedTarget.read(node, item, file).values;
    if (name === undefined) throw invalidValue(node, `The target of ${item} needs a name.`);
    return name;
  },
};

const LANE_KEYS = {
  warehouse_concurrency: key(integer(1), "How much may run at once in each Warehouse."),
  spark_concurrency: key(integer(1), "How much may run at once on Spark."),
};

const EXECUTION_KEYS = {
  run: key(mappingOf(LANE_KEYS), "Limits for a load."),
  build: key(
    mappingOf({
      ...LANE_KEYS,
      onelake_concurrency: key(integer(1), "How many OneLake operations may run at once."),
      shortcut_concurrency: key(integer(1), "How many shortcuts may be created at once."),
    }),
    "Limits for Weaver's build.",
  ),
};

export const WORKSPACE_CONFIG_KEYS = {
  ...FABRIC_KEYS,
  targets: key(targetsOf(target), "The Fabric item into which Weaver builds each item."),
  execution: key(mappingOf(EXECUTION_KEYS), "How much may run at once."),
  data_sources: key(mapOf(text), "The item that each M expression of a semantic model reads."),
  catalogue_dashboard: key(text, "Read by Weaver only."),
};

/** A Fabric estate with default settings, for when only the workspace's name is known. */
export function workspaceEstate(workspace: string): FabricSettings {
  return {
    engine: fabric,
    // An estate's name is also a folder name, so unsafe characters are replaced.
    name: workspace.replace(/[/\\:*?"<>|]|^\.+$/g, "_"),
    workspace,
    protected: true,
    targets: {},
    connections: {},
    concurrency: DEFAULT_CONCURRENCY,
  };
}

export function readWorkspaceConfig(node: YamlNode, file: FileReading): FabricSettings | undefined {
  const keys = readKeys(node, WORKSPACE_CONFIG_KEYS, "a workspace configuration", file);
  const workspace = required(keys, "workspace", file.firstLine, "a workspace configuration", file);
  if (workspace === undefined) return undefined;
  const { catalogue, environment, mirror, targets = {}, execution } = keys.values;
  const run = execution?.values.run?.values;
  const concurrency = {
    eachWarehouse: run?.warehouse_concurrency ?? DEFAULT_CONCURRENCY.eachWarehouse,
    allLakehouses: run?.spark_concurrency ?? DEFAULT_CONCURRENCY.allLakehouses,
  };
  return { ...workspaceEstate(workspace), catalogue, environment, mirror, targets, concurrency };
}
