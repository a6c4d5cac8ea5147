// Where outside data comes from. Any text here may hold `${NAME}`, which is expanded only when it is needed.
import type { ObjectName } from "./identity";

/** How to read a text file. What is left out is worked out from the file, unless that would be a guess. */
export interface FileFormat {
  readonly delimiter?: string;
  readonly encoding?: string;
  readonly skip?: number;
  readonly nulls?: readonly string[];
  readonly dateFormat?: string;
  readonly decimalMark?: "." | ",";
}

export type AfterLoad = { readonly action: "delete" } | { readonly action: "move"; readonly directory: string };

export interface FilesSource extends FileFormat {
  readonly kind: "files";
  readonly glob: string;
  readonly afterLoad?: AfterLoad;
}

export interface FolderSource extends FileFormat {
  readonly kind: "folder";
  /** A Folder, or a shortcut to one, in the reader's item. */
  readonly folder: ObjectName;
}

export type Source = FilesSource | FolderSource;

/** The header keys that stand beside `Source`. */
export interface SourceOptions {
  readonly minimumRows?: number;
  readonly allowEmpty: boolean;
}
