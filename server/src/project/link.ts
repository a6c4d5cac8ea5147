import { cycleThrough, stronglyConnected } from "../estate/digraph";
import { itemId, nameInItem } from "../estate/identity";
import type { Problem } from "../estate/problem";
import { grouped } from "../estate/wording";
import { listDocumentPaths } from "./discover";
import type { Document, EngineName, LinkedDeclaration, Project } from "./document";
import { type Entry, Namespace } from "./namespace";
import { readSavedDocument } from "./read-document";
import { type Read, Resolver } from "./resolver";

export function readProject(root: string, engine: EngineName): Project {
  const { paths, items, problems } = listDocumentPaths(root);
  const documents = paths.map((path) => readSavedDocument(root, path, engine));
  const project = linkProject(documents, items, engine);
  return { ...project, problems: [...problems, ...project.problems] };
}

export function linkProject(documents: readonly Document[], items: readonly string[], engine: EngineName): Project {
  const names = new Namespace(documents);
  const resolver = new Resolver(names, engine);
  const entries = [...names.entries()];
  const problems = documents.flatMap((document) => document.problems);
  const { components, reads, cycles } = orderEntries(entries, resolver);

  const declarations = new Map<string, LinkedDeclaration>();
  for (const entry of components.flat()) {
    const { id, document, declaration } = entry;
    const { problems: unresolved, ...resolution } = resolver.resolve(entry);
    for (const problem of unresolved) problems.push(problem);
    if (!declaration || resolver.find(entry.key) !== entry) continue;
    const upstream = [...new Set(reads.get(entry)?.map((read) => read.entry.id))];
    declarations.set(id, { ...declaration, ...resolution, id, document, upstream });
  }
  return { items, declarations, problems: problems.concat(cycles.map((cycle) => cycleProblem(cycle, resolver))) };
}

function orderEntries(
  entries: readonly Entry[],
  resolver: Resolver,
): { components: Entry[][]; reads: Map<Entry, Read[]>; cycles: Entry[][] } {
  const positions = new Map(entries.map((entry, at) => [entry, at]));
  const reads = new Map(entries.map((entry) => [entry, resolver.upstreamOf(entry)]));
  const upstream = [...reads.values()].map((read) => read.flatMap(({ entry }) => positions.get(entry) ?? []));
  const entriesAt = (vertices: readonly number[]): Entry[] => vertices.flatMap((at) => entries[at] ?? []);
  const components = stronglyConnected(upstream);
  const cycles = components
    .filter((component) => component.length > 1)
    .map((component) =>
      entriesAt(
        cycleThrough(
          component.toSorted((a, b) => a - b),
          upstream,
        ),
      ),
    );
  return { components: components.map(entriesAt), reads, cycles };
}

const MOST_NAMED = 20;

/** Each member reads the next, and the last reads the first. It is placed where the first names the second. */
export function cycleProblem(members: readonly Entry[], resolver: Resolver): Problem {
  const [first, second] = members;
  const inOneItem = members.every(({ key }) => first && itemId(key) === itemId(first.key));
  const nameOf = ({ id, key }: Entry): string => (inOneItem ? nameInItem(key) : id);
  const names = members.slice(0, MOST_NAMED).map(nameOf);
  if (members.length > MOST_NAMED) names.push(`${grouped(members.length - MOST_NAMED)} more`);
  return {
    code: "cycle",
    message: `These read one another in a cycle: ${[...names, names[0]].join(" → ")}.`,
    help: "Remove one of the references.",
    place: first && resolver.upstreamOf(first).find(({ entry }) => entry === second)?.place,
  };
}
