// Keeps the editor's diagnostics in step. The file being typed in comes first, and the rest follow in a pause.
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { type Diagnostic, DiagnosticSeverity, type Range } from "vscode-languageserver/node";
import { type Problem, problemText } from "../common/problem";
import type { Editor } from "./editor";
import type { AskFeatures, Remark } from "./feature";
import { locationOf, type OpenFile, pathOfUri } from "./open-file";
import type { Change, OpenProjects } from "./open-projects";

const SEVERITIES: Readonly<Record<Remark["severity"], DiagnosticSeverity>> = {
  error: DiagnosticSeverity.Error,
  warning: DiagnosticSeverity.Warning,
  info: DiagnosticSeverity.Information,
  hint: DiagnosticSeverity.Hint,
};

const PAUSE_MILLISECONDS = { typed: 250, other: 20 } as const;

function diagnostic({ code, message, help }: Problem, severity: Remark["severity"], range: Range): Diagnostic {
  return {
    range,
    severity: SEVERITIES[severity],
    code,
    source: "heddle",
    message: problemText({ code, message, help }),
  };
}

export function diagnosticOf(remark: Remark, file: OpenFile): Diagnostic {
  return diagnostic(remark, remark.severity, file.rangeOf(remark.span));
}

/** The projects' own problems, by the absolute path of their file. */
type Standing = Map<string, { uri: string; diagnostics: Diagnostic[] }>;

export class DiagnosticPublisher {
  /** What each URI last got, as JSON. */
  private readonly published = new Map<string, string>();
  private standing: Standing = new Map();
  private readonly typedIn = new Set<string>();
  private keystrokes = 0;
  private pause: NodeJS.Timeout | undefined;
  private decorationsAreStale = false;
  private projectCheckIsDue = false;
  private checkingProjects: Promise<void> | undefined;

  constructor(
    private readonly editor: Editor,
    private readonly projects: OpenProjects,
    private readonly ask: AskFeatures,
  ) {
    projects.onChange((change) => this.schedule(change));
  }

  private schedule(change: Change): void {
    if (change.kind === "typed") {
      this.typedIn.add(change.uri);
      this.publishTyped(++this.keystrokes).catch(this.editor.report);
    }
    // The editor asks for the decorations of the file that was typed in, and of no other.
    this.decorationsAreStale ||= change.kind === "other" || this.projects.openUris().length > 1;
    clearTimeout(this.pause);
    this.pause = setTimeout(() => {
      this.publishOpen().catch(this.editor.report);
      this.projectCheckIsDue = true;
      this.checkingProjects ??= this.checkProjects()
        .catch(this.editor.report)
        .finally(() => {
          this.checkingProjects = undefined;
        });
    }, PAUSE_MILLISECONDS[change.kind]);
  }

  private async publishTyped(keystroke: number): Promise<void> {
    // The connection hands over one waiting message each turn, so two turns show whether another keystroke waits.
    await nextTurn();
    await nextTurn();
    if (keystroke !== this.keystrokes) return;
    const uris = [...this.typedIn];
    this.typedIn.clear();
    for (const uri of uris) await this.publish(uri, { evenIfSame: true });
  }

  private async publishOpen(): Promise<void> {
    const round = this.pause;
    for (const uri of this.projects.openUris()) {
      await this.publish(uri, { evenIfSame: false });
      await nextTurn();
      if (round !== this.pause) return;
    }
    if (this.decorationsAreStale) this.editor.refreshDecorations();
    this.decorationsAreStale = false;
  }

  /** The first check of a large project takes seconds, so open files do not wait for one. */
  private async checkProjects(): Promise<void> {
    while (this.projectCheckIsDue) {
      this.projectCheckIsDue = false;
      this.standing = await this.projectProblems();
      const open = this.projects.openUris();
      const openPaths = new Set(open.map(pathOfUri));
      const closed = new Map(
        [...this.standing].flatMap(([path, each]) => (openPaths.has(path) ? [] : [[each.uri, each.diagnostics]])),
      );
      for (const uri of new Set([...this.published.keys(), ...closed.keys()])) {
        if (!open.includes(uri)) this.send(uri, closed.get(uri) ?? []);
      }
      await this.publishOpen();
    }
  }

  private async projectProblems(): Promise<Standing> {
    const standing: Standing = new Map();
    for (const project of await this.projects.all()) {
      for (const problem of await this.ask((feature) => feature.projectProblems?.(project))) {
        if (!problem.place) continue;
        const { uri, range } = locationOf(project.root, problem.place);
        const path = join(project.root, problem.place.file);
        const entry = standing.get(path) ?? { uri, diagnostics: [] };
        entry.diagnostics.push(diagnostic(problem, "error", range));
        standing.set(path, entry);
      }
    }
    return standing;
  }

  private async publish(uri: string, { evenIfSame }: { evenIfSame: boolean }): Promise<void> {
    const file = await this.projects.file(uri);
    if (!file) return;
    const remarks = await this.ask((feature) => feature.remarks?.(file));
    const { version } = file.document;
    if ((await this.projects.file(uri))?.document.version !== version) return;
    const own = remarks.map((remark) => diagnosticOf(remark, file));
    // An open file's own remarks are newer than the project's, and have their fixes.
    const others = this.standing.get(pathOfUri(uri) ?? "")?.diagnostics ?? [];
    const all = [...own, ...others.filter(({ message }) => own.every((each) => each.message !== message))];
    if (evenIfSame) this.published.set(uri, "");
    this.send(uri, all, version);
  }

  private send(uri: string, diagnostics: Diagnostic[], version?: number): void {
    const json = JSON.stringify(diagnostics);
    if (json === (this.published.get(uri) ?? "[]")) return;
    if (diagnostics.length > 0) this.published.set(uri, json);
    else this.published.delete(uri);
    this.editor.connection.sendDiagnostics({ uri, version, diagnostics }).catch(this.editor.report);
  }
}
