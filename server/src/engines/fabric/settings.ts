import type { EstateSettings } from "../../estate/settings";
import type { WrittenEstate } from "../../ports/engine-definition";
import { expandFromEnvironment, withTargetsExpanded } from "../../project/variables";
import { key, required } from "../../project/yaml/keys";
import { matching, text } from "../../project/yaml/values";

export interface FabricSettings extends EstateSettings {
  readonly workspace: string;
  /** `Warehouse/Name`. Without one, only semantic models refresh. */
  readonly catalogue?: string;
  readonly environment?: string;
  readonly mirror?: string;
}

const fabricCatalogue = matching(/^Warehouse\/[^/]+$/, "the form Warehouse/Name");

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

export function readFabricSettings(written: WrittenEstate<typeof FABRIC_KEYS>): FabricSettings | undefined {
  const { common, keys, what, owner, file } = written;
  const { catalogue, environment, mirror } = keys.values;
  const workspace = required(keys, "workspace", owner, what, file);
  return workspace === undefined ? undefined : { ...common, workspace, catalogue, environment, mirror };
}

export function withFabricNamesExpanded(settings: FabricSettings): FabricSettings {
  const expand = (name: string | undefined): string | undefined => name && expandFromEnvironment(name);
  return {
    ...withTargetsExpanded(settings),
    workspace: expandFromEnvironment(settings.workspace),
    catalogue: expand(settings.catalogue),
    environment: expand(settings.environment),
    mirror: expand(settings.mirror),
  };
}
