import { NO_CATALOGUE_ROWS } from "../../catalogue/weaver/catalogue-rows";
import { installationRow, rowsOfModels } from "../../catalogue/weaver/project-rows";
import { estateOf } from "../../catalogue/weaver/read-estate";
import type { Estate } from "../../estate/estate";
import { type ItemKey, parseItemId } from "../../estate/identity";
import type { FabricSettings } from "./settings";
import type { Workspace } from "./workspace";

/** A workspace with no catalogue, as an estate that holds its semantic models and nothing else. */
export async function uncataloguedEstate(workspace: Workspace, { targets }: FabricSettings): Promise<Estate> {
  const workspaceGuid = await workspace.id();
  // A name that two models share is ambiguous, so it maps to null.
  const guids = new Map<string, string | null>();
  for (const { type, displayName, id } of await workspace.items()) {
    if (type === "SemanticModel") guids.set(displayName, guids.has(displayName) ? null : id);
  }

  const targetNames = new Map<string, string>();
  for (const [id, target] of Object.entries(targets)) {
    const item = parseItemId(id);
    if (item?.itemType === "SemanticModel") targetNames.set(item.itemName, target);
  }
  const configured = new Set([...targetNames].flat());
  for (const name of guids.keys()) if (!configured.has(name)) targetNames.set(name, name);

  const installations = [...targetNames].flatMap(([itemName, targetName]) => {
    const item: ItemKey = { itemType: "SemanticModel", itemName };
    const targetItemGuid = guids.get(targetName);
    return targetItemGuid ? [{ ...installationRow(item, targetName), workspaceGuid, targetItemGuid }] : [];
  });
  const rows = { ...NO_CATALOGUE_ROWS, installations, ...rowsOfModels(installations) };
  return { ...estateOf(rows, "weaver"), uncatalogued: true };
}
