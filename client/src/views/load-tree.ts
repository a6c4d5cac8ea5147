import { commands, Disposable, ThemeIcon, window } from "vscode";
import { durationText, grouped, HEALTH_WORDS } from "../../../server/src/protocol/shared";
import type {
  GroupEntry,
  Health,
  LastLoad,
  ObjectEntry,
  TreeFilter,
  TreePlace,
} from "../../../server/src/protocol/tree";
import type { LanguageServer } from "../language-server";
import type { Projects } from "../projects";
import { ago, catalogueRemark } from "../wording";
import { HEALTH_ICONS, tinted } from "./icons";
import { CLOSED, LEAF, OPEN, type Page, ProjectTree, type Row } from "./tree";

const HEALTHS = ["red", "amber", "green"] as const;

const GROUP_ICONS: Readonly<Record<string, string>> = {
  item: "database",
  schema: "symbol-namespace",
  upstream: "arrow-up",
  downstream: "arrow-down",
};

/** A group of up to this many loadables starts open. */
const OPEN_UP_TO = 30;

export interface LoadRow extends Row {
  readonly place: TreePlace;
  readonly objectId?: string;
}

/** The Tables view: items, their schemas and their loadables, each with its health. */
export class LoadTree implements Disposable {
  private readonly tree: ProjectTree;
  private readonly subscriptions: Disposable;

  filter: TreeFilter = {};

  constructor(
    private readonly server: LanguageServer,
    private readonly projects: Projects,
  ) {
    this.tree = new ProjectTree("heddle.loads", projects, async (root, limit) => {
      const page = await this.page({ id: root, root }, { kind: "estate" }, limit);
      this.explain(page);
      return page;
    });
    this.subscriptions = Disposable.from(this.tree);
  }

  async filterByName(): Promise<void> {
    const box = window.createInputBox();
    box.title = "Filter Tables by Name";
    box.placeholder = "Any part of a name";
    box.value = this.filter.text ?? "";
    box.onDidChangeValue((text) => this.setFilter({ ...this.filter, text: text.trim() || undefined }));
    box.onDidAccept(() => box.hide());
    box.onDidHide(() => box.dispose());
    box.show();
  }

  async filterByHealth(): Promise<void> {
    const choices: { label: string; health?: readonly Health[] }[] = [
      { label: "Not Green", health: ["red", "amber"] },
      ...HEALTHS.map((health) => ({ label: HEALTH_WORDS[health], health: [health] })),
      { label: "Any Health" },
    ];
    const choice = await window.showQuickPick(choices, { title: "Filter Tables by Health" });
    if (choice) this.setFilter({ ...this.filter, health: choice.health });
  }

  setFilter(filter: TreeFilter): void {
    this.filter = filter;
    void commands.executeCommand("setContext", "heddle.filtered", this.filterText() !== "");
    this.tree.redraw();
  }

  private filterText(): string {
    const { health, text } = this.filter;
    return [health?.map((each) => HEALTH_WORDS[each]).join(" or "), text && `“${text}”`].filter(Boolean).join(", ");
  }

  /** Sets the message above the rows: where they come from (a snapshot, say), or why there are none. */
  private explain({ rows }: Page): void {
    const { current, all } = this.projects;
    const filter = this.filterText();
    const nothing = filter !== "" && rows.length === 0 && all.length === 1;
    this.tree.view.description = filter;
    this.tree.view.message = nothing
      ? "No table passes the filter."
      : current && catalogueRemark(current.catalogue)?.long;
  }

  private async page(parent: Pick<Row, "id" | "root">, place: TreePlace, limit: number): Promise<Page> {
    const { root } = parent;
    const { entries, more } = await this.server.ask("heddle/tree", { root, parent: place, filter: this.filter, limit });
    const rows = entries.map((entry): LoadRow => {
      const own: TreePlace = entry.kind === "group" ? entry.place : { kind: "object", id: entry.id };
      // An object can appear under many Upstream and Downstream rows, and VS Code needs each row's ID to be unique.
      const id = `${parent.id}\n${entry.kind === "group" ? entry.label : entry.id}`;
      const look = entry.kind === "group" ? groupLook(entry) : objectLook(entry, root);
      const inside = (entry.kind === "object" && entry.opensTo) || own;
      return { ...look, id, root, place: own, children: (limit) => this.page({ id, root }, inside, limit) };
    });
    return { rows, more };
  }

  dispose(): void {
    this.subscriptions.dispose();
  }
}

type Look = Omit<LoadRow, "id" | "root" | "place">;

function groupLook({ label, place, counts, size }: GroupEntry): Look {
  const walk = place.kind === "upstream" || place.kind === "downstream";
  const tally = HEALTHS.filter((health) => counts[health] > 0).map((health) => `${grouped(counts[health])} ${health}`);
  const icon = GROUP_ICONS[place.kind] ?? "folder";
  return {
    label,
    description: walk ? grouped(size) : tally.join(", "),
    iconPath: walk ? new ThemeIcon(icon) : tinted(icon, counts),
    collapsibleState: place.kind === "item" || size <= OPEN_UP_TO ? OPEN : CLOSED,
    contextValue: walk ? undefined : "loadable",
  };
}

function objectLook({ id, label, type, loads, load, hasRows, opensTo }: ObjectEntry, root: string): Look {
  const facts = load ? [HEALTH_WORDS[load.health], ...load.reasons, lastLoadText(load)] : [type];
  const mayHaveRejects = load?.result === "Rejected" || load?.result === "Failed";
  const traits = ["object", loads && "loadable", hasRows && "rows", hasRows && mayHaveRejects && "rejects"];
  return {
    objectId: id,
    label,
    description: load ? (load.brief ?? lastLoadText(load)) : type,
    tooltip: [id, ...facts].filter(Boolean).join("\n"),
    accessibilityInformation: { label: [label, ...facts].filter(Boolean).join(", ") },
    iconPath: load ? HEALTH_ICONS[load.health] : new ThemeIcon(loads ? "table" : "eye"),
    collapsibleState: opensTo ? CLOSED : LEAF,
    contextValue: traits.filter(Boolean).join(" "),
    command: { title: "Open Document", command: "heddle.openDocument", arguments: [{ root, id }] },
  };
}

function lastLoadText({ result, completedAt, durationMilliseconds }: LastLoad): string | undefined {
  if (completedAt === null) return undefined;
  const took = durationMilliseconds === null ? "" : ` in ${durationText(durationMilliseconds)}`;
  return `${result === "Succeeded" ? "loaded" : result?.toLowerCase()} ${ago(completedAt)}${took}`;
}
