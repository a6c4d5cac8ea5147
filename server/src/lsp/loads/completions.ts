import { type CompletionItem, CompletionItemKind } from "vscode-languageserver/node";
import type { Word } from "../../command/command";
import { hostOf } from "../../command/embedded";
import { CONFLICTS, type Flag, flagsOf, OPTIONS } from "../../command/options";
import { derived } from "../../common/derived";
import { type InstalledGraph, isLoadable } from "../../estate/estate";
import { itemId } from "../../estate/identity";
import { boundaryOf } from "../../plan/items";
import { selectionName } from "../../plan/names";
import { escapeName } from "../../plan/pattern";
import { touches } from "../feature";
import type { OpenFile } from "../open-file";
import { type AnalysedLoad, loadAt } from "./analysis";

interface Candidate extends Pick<CompletionItem, "label" | "kind" | "detail" | "documentation"> {
  /** The text to insert, if it differs from the label. */
  readonly word?: string;
}

const MOST_CANDIDATES = 50;

const loadablesOf = derived(({ objects }: InstalledGraph) =>
  objects.filter(isLoadable).map((object) => ({ object, searched: selectionName(object).toLowerCase() })),
);

/** Names that start with the typed text, then names that contain it. */
function names({ view, command }: AnalysedLoad, typed: string): Candidate[] {
  if (!view) return [];
  const { graph } = view.estate;
  const boundary = boundaryOf(command.request.items, graph);
  const wanted = typed.replace(/[[\]\\]/g, "");
  const [starting, holding]: [Candidate[], Candidate[]] = [[], []];
  for (const { object, searched } of loadablesOf(graph)) {
    const at = searched.indexOf(wanted);
    const list = at === 0 || searched[at - 1] === "/" ? starting : holding;
    if (at === -1 || list.length === MOST_CANDIDATES || !boundary.holds(object.index)) continue;
    const label = selectionName(object);
    const kind = object.type === "Folder" ? CompletionItemKind.Folder : CompletionItemKind.Struct;
    list.push({ label, word: escapeName(label), kind, detail: itemId(object.key) });
    if (starting.length === MOST_CANDIDATES) break;
  }
  return [...starting, ...holding];
}

function values(load: AnalysedLoad, flag: Flag): readonly string[] {
  const { project, view, command } = load;
  switch (flag) {
    case "--item": {
      const items = view ? boundaryOf([], view.estate.graph).items : [];
      return items.filter((item) => !command.request.items.includes(item));
    }
    case "--plan":
      return [...(project?.files.savedPlans().byLabel.keys() ?? [])];
    case "--estate":
      return project?.configuration.estates.map(({ name }) => name) ?? [];
    case "--as-of":
      return ["1h", "12h", "24h", "7d"];
    default:
      return OPTIONS[flag].choices ?? [];
  }
}

/** The flags that may still be added: those that conflict with no given flag, and are new or may repeat. */
function flags({ command }: AnalysedLoad, current: Word | undefined): Candidate[] {
  const given = command.arguments.flatMap(({ flag, flagSpan }) => (flag && flagSpan !== current?.span ? flag : []));
  const conflicting = CONFLICTS.flatMap(({ flag, others }) => [
    ...(given.includes(flag) ? others : []),
    ...(others.some((other) => given.includes(other)) ? [flag] : []),
  ]);
  const unwanted = ["--help", "--version", ...conflicting, ...given.filter((flag) => !OPTIONS[flag].repeats)];
  return flagsOf("load")
    .filter((flag) => !unwanted.includes(flag))
    .map((flag) => ({
      label: flag,
      kind: CompletionItemKind.Keyword,
      detail: OPTIONS[flag].value,
      documentation: OPTIONS[flag].summary,
    }));
}

/** `typed` is in lower case. With no flag, the word is an item or a flag. */
function candidates(load: AnalysedLoad, flag: Flag | undefined, typed: string, current?: Word): Candidate[] {
  if (flag === "--name" || flag === "--abort-on") return names(load, typed);
  const given = values(load, flag ?? "--item").map((label) => ({ label, kind: CompletionItemKind.Value }));
  const all = flag ? given : [...(typed.startsWith("-") ? [] : given), ...flags(load, current)];
  return all.filter(({ label }) => label.toLowerCase().includes(typed));
}

/** The word `load`, at the start of a line of a `.load` file or after its label. */
function firstWord({ document, path }: OpenFile, offset: number): CompletionItem[] {
  if (hostOf(path, document.languageId) !== "load") return [];
  const end = document.positionAt(offset);
  const line = document.getText({ start: { ...end, character: 0 }, end });
  return /^\s*(?:[^\s#]+:\s+)?(?:l|lo|loa)?$/.test(line) ? [{ label: "load", kind: CompletionItemKind.Keyword }] : [];
}

export async function completions(file: OpenFile, offset: number): Promise<CompletionItem[]> {
  const load = await loadAt(file, offset);
  const [first, ...words] = load?.definition.words ?? [];
  if (!load || !first || offset <= first.span.end) return firstWord(file, offset);

  const current = words.find(({ span }) => touches(span, offset));
  if (current?.variable) return [];
  const span = current?.span ?? { start: offset, end: offset };
  const written = file.text.slice(span.start, offset);
  const [, prefix = "", typed = ""] = /^(--[a-z-]+=)?(.*)/s.exec(written.replace(/\\?['"]/g, "")) ?? [];
  const before = words.findLast((word) => word.span.end < span.start)?.text;
  const named = prefix ? prefix.slice(0, -1) : typed.startsWith("-") ? undefined : before;
  const flag = flagsOf("load").find((each) => each === named && OPTIONS[each].value);

  return candidates(load, flag, typed.toLowerCase(), current).flatMap(({ word, ...item }, at) => {
    const newText = load.definition.quote(prefix + (word ?? item.label));
    if (newText === undefined) return [];
    // The list is already narrowed and ordered. The editor may narrow it only by letters that were typed since.
    const order = { filterText: written + item.label, sortText: String(at).padStart(3, "0") };
    return { ...item, ...order, textEdit: { range: file.rangeOf(span), newText } };
  });
}
