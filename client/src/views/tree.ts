import {
  Disposable,
  EventEmitter,
  ThemeIcon,
  type TreeDataProvider,
  type TreeItem,
  TreeItemCollapsibleState,
  type TreeView,
  window,
} from "vscode";
import { grouped } from "../../../server/src/protocol/shared";
import { paced } from "../paced";
import { type Projects, projectName } from "../projects";
import { everyMinute } from "../wording";

export const { None: LEAF, Collapsed: CLOSED, Expanded: OPEN } = TreeItemCollapsibleState;

const PAGE = 200;

/** A row knows how to draw itself and how to find its children. A command on it receives the row. */
export interface Row extends TreeItem {
  readonly id: string;
  readonly root: string;
  /** Gives up to `limit` rows, and says how many more there are. */
  readonly children?: (limit: number) => Promise<Page> | Page;
}

export interface Page {
  readonly rows: readonly Row[];
  readonly more?: number;
}

/** A list of children that VS Code has requested since the last redraw. `json` is kept to detect a change. */
interface Drawn {
  readonly parent: Row | undefined;
  readonly json: Promise<string | undefined>;
}

function jsonOf(rows: Promise<readonly Row[]>): Promise<string | undefined> {
  return rows.then(JSON.stringify, () => undefined);
}

/** A view of every project's rows, under a row for each project if there are several. Long lists come in pages. */
export class ProjectTree implements TreeDataProvider<Row>, Disposable {
  private readonly changed = new EventEmitter<void>();
  private readonly limits = new Map<string, number>();
  private readonly drawn = new Map<string | undefined, Drawn>();
  private readonly subscriptions: Disposable;

  readonly view: TreeView<Row>;
  readonly onDidChangeTreeData = this.changed.event;

  constructor(
    viewId: string,
    private readonly projects: Projects,
    private readonly rowsOf: (root: string, limit: number) => Promise<Page>,
  ) {
    this.view = window.createTreeView(viewId, { treeDataProvider: this, canSelectMany: true });
    this.subscriptions = Disposable.from(
      this.view,
      this.changed,
      projects.onDidChange(paced(() => this.redrawIfChanged())),
      everyMinute(() => this.redrawIfChanged()),
    );
  }

  redraw(): void {
    this.drawn.clear();
    this.changed.fire();
  }

  /** During a redraw VS Code drops every row, and a click finds none. So redraw only if a row has changed. */
  private async redrawIfChanged(): Promise<void> {
    const differs = async ({ parent, json }: Drawn): Promise<boolean> =>
      (await jsonOf(this.rowsUnder(parent))) !== (await json);
    const isUnchanged =
      this.view.visible &&
      this.drawn.size > 0 &&
      !(await Promise.all([...this.drawn.values()].map(differs))).includes(true);
    if (!isUnchanged) this.redraw();
  }

  getTreeItem(row: Row): TreeItem {
    return row;
  }

  getChildren(parent?: Row): Promise<Row[]> {
    const rows = this.rowsUnder(parent);
    this.drawn.set(parent?.id, { parent, json: jsonOf(rows) });
    return rows;
  }

  private async rowsUnder(parent: Row | undefined): Promise<Row[]> {
    const [only, ...others] = this.projects.all.map(({ root, estate }) => this.projectRow(root, estate?.name));
    if (!only) return [];
    if (!parent && others.length > 0) return [only, ...others];

    const { id, root, children } = parent ?? only;
    const limit = this.limits.get(id) ?? PAGE;
    const { rows = [], more = 0 } = (await children?.(limit)) ?? {};
    if (more === 0) return [...rows];
    const showMore = (): void => {
      this.limits.set(id, limit * 2);
      this.redraw();
    };
    const command = { title: "Show More", command: "heddle.showMore", arguments: [showMore] };
    return [...rows, { id: `${id}\nmore`, root, label: `Show more of the other ${grouped(more)}…`, command }];
  }

  private projectRow(root: string, estate: string | undefined): Row {
    return {
      id: root,
      root,
      label: projectName(root),
      description: estate,
      tooltip: root,
      iconPath: new ThemeIcon("project"),
      collapsibleState: OPEN,
      children: (limit) => this.rowsOf(root, limit),
    };
  }

  dispose(): void {
    this.subscriptions.dispose();
  }
}
