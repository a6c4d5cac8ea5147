// A build writes the catalogue twice: before it touches an object, and once it has finished with them all.
import { catalogueTablesIn, UNDER_CONSTRUCTION } from "../catalogue/definitions";
import { DEFINITION, type DefinitionRow } from "../catalogue/heddle-tables";
import { installationRow, rowsOfDeclaration } from "../catalogue/project-rows";
import { type AnyChange, change } from "../catalogue/store";
import * as tables from "../catalogue/weaver-tables";
import { loadArtefact } from "../estate/catalogue-rows";
import type { Definition } from "../estate/definition";
import { itemId, parseItemId } from "../estate/identity";
import { type Instant, NEVER_LOADED } from "../estate/instant";
import { type InstallationRow, type LoadStatusRow, objectRow } from "../estate/rows";
import type { LinkedDeclaration } from "../project/document";
import { targetNameOf } from "../project/estate-settings";
import type { BuildPlan } from "./plan-build";
import type { BuildSetting } from "./survey";

function definitionRow(
  id: string,
  path: string,
  definition: Definition,
  meaning: string,
  shape: string,
): DefinitionRow {
  const showsCatalogue = definition.kind === "view" && catalogueTablesIn(definition).length > 0;
  return { id, path, meaning, shape, showsCatalogue, definition: JSON.stringify(definition) };
}

function declaredRow({ id, document, definition, meaning }: LinkedDeclaration, { shapes }: BuildPlan): DefinitionRow {
  return definitionRow(id, document.path, definition, meaning, shapes.get(id) ?? "");
}

/**
 * Marks every object that the build will touch as its own and unfinished, so that no load runs it and the next
 * build finishes it. The old definition stays, as it says what the rows are worth.
 */
export function changesBefore({ installed, project }: BuildSetting, plan: BuildPlan, at: Instant): AnyChange[] {
  const unfinished = new Map<string, DefinitionRow>();
  const statuses: LoadStatusRow[] = [];
  for (const { id, key, renews } of plan.steps) {
    const old = installed.get(id);
    const declaration = project.declarations.get(id);
    if (old) unfinished.set(id, definitionRow(id, old.path, old.definition, UNDER_CONSTRUCTION, old.shape));
    else if (declaration) unfinished.set(id, { ...declaredRow(declaration, plan), meaning: UNDER_CONSTRUCTION });
    if (!renews) continue;
    // A view is established by its build, and so is newer than the last load of whatever reads it.
    const isView = declaration?.definition.kind === "view";
    const times = { startedAt: isView ? at : null, completedAt: isView ? at : null, durationMilliseconds: null };
    statuses.push({ ...objectRow(key), workflowId: null, result: isView ? "Succeeded" : "Pending", ...times });
  }
  const bookmarks = statuses
    .filter(({ result }) => result === "Pending")
    .map(({ itemType, itemName, schemaName, objectName }) => ({
      itemType,
      itemName,
      schemaName,
      objectName,
      bookmark: NEVER_LOADED,
    }));
  return [
    change({ action: "upsert", table: DEFINITION, rows: [...unfinished.values()] }),
    change({ action: "upsert", table: tables.LOAD_STATUS, rows: statuses }),
    change({ action: "upsert", table: tables.BOOKMARK, rows: bookmarks }),
  ];
}

export function changesAfter(
  setting: BuildSetting,
  plan: BuildPlan,
  items: readonly InstallationRow[],
  at: Instant,
): AnyChange[] {
  const { installed, project, site } = setting;
  const touched = new Set(plan.steps.map(({ id }) => id));
  const replaced = [...touched].flatMap((id) => installed.get(id)?.definition.key ?? []);
  const removed = plan.steps.filter(({ id }) => !project.declarations.has(id));
  const declared = [...touched]
    .flatMap((id) => project.declarations.get(id) ?? [])
    .map((each) => rowsOfDeclaration(each, at));
  // A comment changes no state, but it moves the lines that an error names.
  const definitions = [...project.declarations.values()]
    .filter(
      ({ id, document }) =>
        touched.has(id) ||
        setting.rereadPaths.has(document.path) ||
        installed.get(id)?.shape !== (plan.shapes.get(id) ?? ""),
    )
    .map((declaration) => declaredRow(declaration, plan));
  const installations = project.items
    .flatMap((id) => parseItemId(id) ?? [])
    .map((item) => installationRow(item, targetNameOf(site.settings, item)))
    .filter((row) => !items.some((old) => itemId(old) === itemId(row) && old.targetName === row.targetName));
  const goneItems = items
    .filter((row) => !project.items.includes(itemId(row)))
    .map(({ itemType, itemName }) => ({ itemType, itemName }));

  const old = replaced.map(objectRow);
  const gone = removed.map(({ key }) => objectRow(key));
  return [
    change({ action: "delete", table: tables.REGISTRY, matches: [...old, ...replaced.map(loadArtefact)] }),
    change({ action: "delete", table: tables.DEPENDENCY, matches: old }),
    change({ action: "delete", table: tables.SHORTCUT, matches: old }),
    change({ action: "delete", table: tables.TABLE_DICTIONARY, matches: old }),
    change({ action: "delete", table: tables.FOLDER_DICTIONARY, matches: old }),
    change({ action: "delete", table: tables.LOAD_STATUS, matches: gone }),
    change({ action: "delete", table: tables.BOOKMARK, matches: gone }),
    change({ action: "delete", table: DEFINITION, matches: removed.map(({ id }) => ({ id })) }),
    change({ action: "delete", table: tables.INSTALLATION, matches: goneItems }),
    change({ action: "upsert", table: tables.INSTALLATION, rows: installations }),
    change({ action: "insert", table: tables.REGISTRY, rows: declared.flatMap((rows) => rows.registry) }),
    change({ action: "insert", table: tables.DEPENDENCY, rows: declared.flatMap((rows) => rows.dependencies) }),
    change({ action: "insert", table: tables.SHORTCUT, rows: declared.flatMap((rows) => rows.shortcuts) }),
    change({
      action: "insert",
      table: tables.TABLE_DICTIONARY,
      rows: declared.flatMap((rows) => rows.tableDictionary),
    }),
    change({
      action: "insert",
      table: tables.FOLDER_DICTIONARY,
      rows: declared.flatMap((rows) => rows.folderDictionary),
    }),
    change({ action: "upsert", table: DEFINITION, rows: definitions }),
  ];
}
