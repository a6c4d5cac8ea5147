import type { EngineTraits } from "../estate/engine-traits";
import { Ancestry, cycleProblem } from "./cycles";
import { listDocumentPaths } from "./discover";
import type { Declaration, Document, LinkedDeclaration, Project } from "./document";
import { Namespace } from "./namespace";
import type { DeclarationOutline } from "./outline";
import { readSavedDocument } from "./read-document";
import { Resolver } from "./resolver";

/** `documentAt` lets the caller supply cached documents instead of reading each file. */
export function readProject(
  root: string,
  engine: EngineTraits,
  documentAt = (path: string): Document => readSavedDocument(root, path, engine),
): Project {
  const { paths, items, problems } = listDocumentPaths(root);
  const project = linkProject(paths.map(documentAt), items, engine);
  return { ...project, problems: [...problems, ...project.problems] };
}

export function linkProject(documents: readonly Document[], items: readonly string[], engine: EngineTraits): Project {
  const names = new Namespace(documents);
  const resolver = new Resolver(names, engine);
  const ancestry = new Ancestry(names.entries(), resolver);
  const problems = documents.flatMap((document) => document.problems);
  const whole = new Map<DeclarationOutline | undefined, readonly [Declaration, Document]>();
  for (const document of documents) for (const each of document.declarations) whole.set(each, [each, document]);

  const declarations = new Map<string, LinkedDeclaration>();
  for (const entry of ancestry.ordered()) {
    const { id } = entry;
    const { problems: unresolved, reads, description } = resolver.resolve(entry);
    for (const problem of unresolved) problems.push(problem);
    const [declaration, document] = whole.get(entry.declaration) ?? [];
    if (!declaration || !document || declarations.has(id)) continue;
    const upstream = [...new Set(ancestry.readBy(entry).map((read) => read.id))];
    declarations.set(id, { ...declaration, id, document, reads, description, upstream });
  }
  for (const tangle of ancestry.tangles()) problems.push(cycleProblem(ancestry.cycleIn(tangle), resolver));
  return { items, declarations, problems };
}
