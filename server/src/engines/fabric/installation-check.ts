// Fabric items are found by name. The GUIDs that Weaver recorded show whether each is still the item that it built.

import { HeddleError, type Problem } from "../../common/problem";
import type { InstalledGraph, InstalledItem } from "../../estate/estate";
import { type ItemKey, itemId } from "../../estate/identity";
import { isLoad, type Plan, type PlanNode } from "../../plan/plan";
import type { FabricItemType, Workspace } from "./workspace";

function differs(recorded: string | null, actual: string): boolean {
  return recorded !== null && recorded.toLowerCase() !== actual.toLowerCase();
}

async function faultOf(installation: InstalledItem, workspace: Workspace): Promise<Problem | undefined> {
  const { itemType, targetName, workspaceGuid } = installation;
  // Early versions of Weaver stored the target's name in the GUID column.
  const itemGuid = installation.targetItemGuid === targetName ? null : installation.targetItemGuid;
  if (workspaceGuid === null && itemGuid === null) return undefined;
  const item = itemId(installation);
  const fault = (message: string, help: string): Problem => ({ code: "catalogue_binding_invalid", message, help });

  const workspaceId = await workspace.id();
  if (differs(workspaceGuid, workspaceId)) {
    return fault(
      `${item} was installed in workspace ${workspaceGuid}, but ${workspace.name} is ${workspaceId}.`,
      "Name the workspace that it was installed in.",
    );
  }
  const rebuild = `Restore it, or unbind ${item} and build it again with Weaver.`;
  try {
    const id = await workspace.itemId(itemType as FabricItemType, targetName);
    if (!differs(itemGuid, id)) return undefined;
    return fault(
      `${itemType}/${targetName} has been replaced: ${item} was installed in ${itemGuid}, not ${id}.`,
      rebuild,
    );
  } catch (error) {
    if (error instanceof HeddleError && error.problems[0].code.startsWith("fabric_item_"))
      return fault(error.message, rebuild);
    throw error;
  }
}

/** A problem, by node ID, for each node whose Fabric item is not the one that the catalogue describes. */
export async function misboundNodes(
  plan: Plan,
  { items }: InstalledGraph,
  workspace: Workspace,
): Promise<Map<string, Problem>> {
  const installedIn = ({ itemType, itemName }: ItemKey): string[] =>
    [...items].filter(([, row]) => row.itemType === itemType && row.targetName === itemName).map(([id]) => id);
  const itemsOf = (node: PlanNode): string[] => (isLoad(node) ? [itemId(node.subject.key)] : installedIn(node.target));

  const faults = new Map<string, Problem | undefined>();
  for (const id of new Set(plan.nodes.flatMap(itemsOf))) {
    const installation = items.get(id);
    faults.set(id, installation && (await faultOf(installation, workspace)));
  }
  return new Map(
    plan.nodes.flatMap((node) => {
      const fault = itemsOf(node)
        .map((id) => faults.get(id))
        .find(Boolean);
      return fault ? [[node.id, fault] as const] : [];
    }),
  );
}
