import type { Location, Range } from "vscode-languageserver/node";
import type { TextDocument } from "vscode-languageserver-textdocument";
import { URI } from "vscode-uri";
import type { Place, Span } from "../common/problem";
import type { OpenProject } from "./open-project";

/**
 * A file in the editor at one moment. The workspace makes a new one after any change at all,
 * so what is `derived` from one is never out of date.
 */
export class OpenFile {
  readonly text: string;

  constructor(
    /** A copy that later keystrokes do not change. */
    readonly document: TextDocument,
    /** The project whose folder holds it. */
    readonly project: OpenProject | undefined,
    /** Relative to the project's root, with `/`. Outside a project, the path of its URI. */
    readonly path: string,
    /** The projects in its workspace folder, on which a script there may work. */
    readonly nearProjects: readonly OpenProject[],
  ) {
    this.text = document.getText();
  }

  rangeOf({ start, end }: Span): Range {
    return { start: this.document.positionAt(start), end: this.document.positionAt(end) };
  }
}

/** The one spelling of a file's path, whichever way the editor wrote its drive letter. */
export function pathOfUri(uri: string): string | undefined {
  const parsed = URI.parse(uri);
  return parsed.scheme === "file" ? parsed.fsPath : undefined;
}

export function uriOfPath(path: string): string {
  return URI.file(path).toString();
}

export function locationOf(root: string, { file, line = 1, column = 1, span }: Place): Location {
  const start = { line: line - 1, character: column - 1 };
  const end = { ...start, character: start.character + (span ? span.end - span.start : 0) };
  return { uri: uriOfPath(`${root}/${file}`), range: { start, end } };
}
