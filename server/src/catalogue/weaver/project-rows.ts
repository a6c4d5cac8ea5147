// Turns a project's declarations into the catalogue rows that Weaver would store for them.
import { version } from "../../../../package.json";
import type { Instant } from "../../common/instant";
import type { Definition, ShortcutDefinition } from "../../estate/definition";
import type { Estate } from "../../estate/estate";
import { type ItemKey, nameInItem, parseItemId, storedSchema } from "../../estate/identity";
import { type EstateSettings, targetNameOf } from "../../estate/settings";
import type { LinkedDeclaration, Project } from "../../project/document";
import { type GraphRows, NO_CATALOGUE_ROWS } from "./catalogue-rows";
import { loadArtefact, loadArtefactType } from "./loads";
import { estateOf } from "./read-estate";
import {
  type DependencyRow,
  type DictionaryRow,
  type InstallationRow,
  type ObjectRow,
  objectRow,
  type RegistryRow,
  type ShortcutRow,
} from "./rows";

export interface DeclarationRows {
  /** The object's own row, then its load artefact's if it loads. */
  readonly registry: readonly RegistryRow[];
  readonly dependencies: readonly DependencyRow[];
  readonly shortcuts: readonly ShortcutRow[];
  readonly tableDictionary: readonly DictionaryRow[];
  readonly folderDictionary: readonly DictionaryRow[];
}

const OBJECT_TYPES = { table: "Table", view: "View", folder: "Folder" } as const;

function addressOf(definition: Definition): ObjectRow {
  const wholeSchema = definition.kind === "shortcut" && definition.shortcutType === "Schema";
  return objectRow(wholeSchema ? { ...definition.key, area: null } : definition.key);
}

function registryRows(definition: Definition, signature: string, builtAt: Instant | null): RegistryRow[] {
  const row = (address: ObjectRow, objectType: string, objectRole: string): RegistryRow => ({
    ...address,
    objectType,
    objectRole,
    signature,
    builtAt,
  });
  if (definition.kind === "shortcut") return [row(addressOf(definition), definition.shortcutType, "Shortcut")];
  const { kind, key } = definition;
  const own = row(addressOf(definition), OBJECT_TYPES[kind], "Data");
  const loads = kind === "folder" || (kind === "table" && definition.hasLoad);
  return loads ? [own, row(loadArtefact(key), loadArtefactType(key), "Load")] : [own];
}

function dependencyRows({ definition, reads, meaning }: LinkedDeclaration): DependencyRow[] {
  return reads.map(({ reference, target }) => ({
    ...objectRow(definition.key),
    reference: reference.text,
    referencedItemType: target?.itemType ?? null,
    referencedItemName: target?.itemName ?? null,
    referencedSchemaName: target && storedSchema(target),
    referencedObjectName: target?.object ?? null,
    signature: meaning,
  }));
}

function shortcutRow(definition: ShortcutDefinition, signature: string): ShortcutRow {
  const { key, shortcutType, targetType, target, workspace } = definition;
  const wholeSchema = shortcutType === "Schema";
  return {
    ...addressOf(definition),
    shortcutId: wholeSchema ? key.schema : nameInItem(key),
    objectName: wholeSchema ? null : key.object,
    shortcutType,
    targetType,
    targetItemType: target.itemType,
    targetItemName: target.itemName,
    targetSchemaName: wholeSchema ? target.schema : storedSchema(target),
    targetObjectName: target.object || null,
    targetWorkspaceName: workspace,
    signature,
  };
}

/** Each row's signature is the declaration's meaning. */
export function rowsOfDeclaration(declaration: LinkedDeclaration, builtAt: Instant | null): DeclarationRows {
  const { definition, meaning } = declaration;
  const dictionary = [{ ...objectRow(definition.key), isStatic: "static" in definition && definition.static }];
  return {
    registry: registryRows(definition, meaning, builtAt),
    dependencies: dependencyRows(declaration),
    shortcuts: definition.kind === "shortcut" ? [shortcutRow(definition, meaning)] : [],
    tableDictionary: definition.kind === "table" || definition.kind === "view" ? dictionary : [],
    folderDictionary: definition.kind === "folder" ? dictionary : [],
  };
}

export function installationRow({ itemType, itemName }: ItemKey, targetName: string): InstallationRow {
  const unbound = { workspaceName: null, workspaceGuid: null, targetItemGuid: null };
  return { itemType, itemName, ...unbound, targetName, weaverVersion: `heddle ${version}`, signature: "installed" };
}

/** The rows that make each installed semantic model loadable. They do not include the model's dependencies. */
export function rowsOfModels(installations: readonly InstallationRow[]): Pick<GraphRows, "registry" | "models"> {
  const models = installations.filter(({ itemType }) => itemType === "SemanticModel");
  const whole = { schemaName: "", objectName: "", objectType: "Semantic model", objectRole: "Data" };
  return { models, registry: models.map((model) => ({ ...model, ...whole })) };
}

/** The estate that building the project and its semantic models would install. It allows planning before any build. */
export function previewEstate(
  project: Project,
  settings: Pick<EstateSettings, "engine" | "targets">,
  modelIds: readonly string[] = [],
): Estate {
  const installations = [...project.items, ...modelIds]
    .flatMap((id) => parseItemId(id) ?? [])
    .map((item) => installationRow(item, targetNameOf(settings, item)));
  const { models, registry } = rowsOfModels(installations);
  const declared = [...project.declarations.values()].map((declaration) => rowsOfDeclaration(declaration, null));
  const rows = {
    ...NO_CATALOGUE_ROWS,
    installations,
    models,
    registry: registry.concat(declared.flatMap((each) => each.registry)),
    dependencies: declared.flatMap((each) => each.dependencies),
    shortcuts: declared.flatMap((each) => each.shortcuts),
    tableDictionary: declared.flatMap((each) => each.tableDictionary),
    folderDictionary: declared.flatMap((each) => each.folderDictionary),
  };
  return { ...estateOf(rows, settings.engine.installedBy), preview: true };
}
