// The lenses above a Table or Folder document, which load it alone or with its relatives.
import type { CodeLens } from "vscode-languageserver/node";
import { loadArguments } from "../../command/write";
import type { InstalledGraph } from "../../estate/estate";
import { itemId, logicalId, nameInItem, type ObjectKey } from "../../estate/identity";
import { boundaryOf } from "../../plan/items";
import { patternMatches } from "../../plan/names";
import { escapeName } from "../../plan/pattern";
import { EVERYTHING, type LoadRequest } from "../../plan/request";
import { clientCommand, type Feature } from "../feature";
import type { OpenFile } from "../open-file";
import { withCount } from "./code-lenses";
import { dryRun } from "./dry-run";
import { canBuild } from "./quick-fixes";

/** Relatives may be in any item, but an item that holds a namesake would have that selected too. */
function itemsForRelatives(key: ObjectKey, pattern: string, graph: InstalledGraph): string[] {
  const withNamesake = new Set(patternMatches(pattern, [], graph).map((object) => itemId(object.key)));
  withNamesake.delete(itemId(key));
  if (withNamesake.size === 0) return [];
  return [...new Set([itemId(key), ...boundaryOf([], graph).items])].filter((item) => !withNamesake.has(item));
}

async function codeLenses({ project, path }: OpenFile): Promise<CodeLens[]> {
  const declaration = project?.chosenSettings() && project.files.document(path)?.declarations[0];
  if (!project || !declaration) return [];
  const { definition, meaning } = declaration;
  if (definition.kind !== "folder" && !(definition.kind === "table" && definition.hasLoad)) return [];

  const view = await project.view();
  const { key } = definition;
  const isEdited =
    canBuild(view) && view.state.state !== "preview" && view.built.get(logicalId(key))?.meaning !== meaning;
  const names = [escapeName(nameInItem(key))];
  const alone = { ...EVERYTHING, items: [itemId(key)], names };
  const withRelatives = { ...alone, items: itemsForRelatives(key, names.join(), view.estate.graph) };
  const start = { line: 0, character: 0 };
  const lens = (title: string, words: readonly string[]): CodeLens => ({
    range: { start, end: start },
    command: clientCommand(title, "heddle.run", { root: project.root, arguments: words }),
  });

  const runLens = (title: string, request: LoadRequest): CodeLens[] => {
    const planned = dryRun(request, view, project);
    if (planned.outcome === "refused" && !isEdited) return [];
    const builds = isEdited || (planned.outcome === "planned" && planned.needsBuild);
    // An edit may change who the relatives are, so only a plan that the build will not change has a count.
    const isExact = planned.outcome === "planned" && (!builds || view.estate.preview) && request !== alone;
    const text = withCount(`${builds ? "Build and run" : "Run"}${title}`, isExact ? planned.loads : undefined);
    return [lens(text, [...loadArguments(request), ...(builds ? ["--build"] : [])])];
  };
  const isInstalled = !view.estate.preview && view.estate.graph.byId.has(logicalId(key));
  return [
    ...runLens("", alone),
    ...(isInstalled || view.state.state === "preview" ? [lens("Dry run", [...loadArguments(alone), "--dry-run"])] : []),
    ...runLens(" with ancestors", { ...withRelatives, ancestors: true }),
    ...runLens(" with descendants", { ...withRelatives, descendants: true }),
  ];
}

export const DOCUMENT_LENSES: Feature = { codeLenses };
