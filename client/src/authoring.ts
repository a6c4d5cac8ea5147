// Commands that make or open a project's files.
import { join } from "node:path";
import { commands, RelativePattern, TabInputWebview, Uri, ViewColumn, window, workspace } from "vscode";
import type { ObjectInProject } from "../../server/src/protocol/messages";
import { groupBy } from "../../server/src/protocol/shared";
import type { LanguageServer } from "./language-server";
import { projectHolding } from "./paths";
import type { Projects } from "./projects";
import type { Reporter } from "./running/reporter";
import type { Runner } from "./running/runner";

/** The one open folder is taken without a question, unless it has a project already. */
export async function createProject(runner: Runner, projects: Projects): Promise<void> {
  const [first, ...others] = workspace.workspaceFolders ?? [];
  const obvious = first && others.length === 0 && projects.all.length === 0;
  const [folder] = obvious
    ? [first.uri]
    : ((await window.showOpenDialog({ canSelectFolders: true, canSelectFiles: false, openLabel: "Create Project" })) ??
      []);
  if (!folder) return;

  await runner.createProject(folder.fsPath);
  if (!workspace.getWorkspaceFolder(folder)) {
    await commands.executeCommand("vscode.openFolder", folder, { forceNewWindow: first !== undefined });
    return;
  }
  await projects.discover();
  const [loads] = await workspace.findFiles(new RelativePattern(folder, "*.load"), null, 1);
  if (loads) await window.showTextDocument(loads);
  await commands.executeCommand("heddle.loads.focus");
}

/** Writes a Table document for each data file, and opens it so that its Schema can be checked. */
export async function addDataFiles(
  given: readonly Uri[] | undefined,
  reporter: Reporter,
  projects: Projects,
): Promise<void> {
  const current = projects.required();
  const files =
    given ?? (await window.showOpenDialog({ canSelectMany: true, defaultUri: Uri.file(current.root) })) ?? [];
  const paths = files.map(({ fsPath }) => fsPath);
  for (const [{ root }, own] of groupBy(paths, (path) => projectHolding(projects.all, path) ?? current)) {
    const documents = (): Thenable<Uri[]> => workspace.findFiles(new RelativePattern(root, "*/**/*.yml"));
    const before = new Set((await documents()).map(String));
    await reporter.run({ root, arguments: ["add", ...own] });
    const written = (await documents()).find((uri) => !before.has(String(uri)));
    if (written) await window.showTextDocument(written, { preview: false });
  }
}

export async function openDocument(server: LanguageServer, object: ObjectInProject): Promise<void> {
  const document = await server.ask("heddle/documentOf", object);
  if (!document) throw new Error(`This project has no document for ${object.id}.`);
  // A graph or a timeline that was clicked stays in view.
  const fromPanel = window.tabGroups.activeTabGroup.activeTab?.input instanceof TabInputWebview;
  const other = window.tabGroups.all.find(({ isActive }) => !isActive)?.viewColumn ?? ViewColumn.Beside;
  const options = { preview: true, preserveFocus: true, viewColumn: fromPanel ? other : undefined };
  await window.showTextDocument(Uri.file(join(object.root, document.path)), options);
}
