import { statSync } from "node:fs";

/** A file can change twice within one tick of its clock and keep its times. Some file systems tick every 2 seconds. */
const tickMilliseconds = (time: number): number => (time % 1000 === 0 ? 2000 : 50);

export interface FileStamp {
  /** The file's times, size and inode. */
  readonly text: string;
  readonly isEmpty: boolean;
  /** Whether any further change is sure to give another text. It is false just after a change. */
  readonly isSettled: boolean;
}

/**
 * Undefined for a missing file. `ctimeMs` also notices a write that put the modification time back. `mtimeMs` suits
 * a file whose readers set its owner, as SQLite does when it runs as root.
 */
export function fileStamp(file: string, changedAt: "ctimeMs" | "mtimeMs"): FileStamp | undefined {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats) return undefined;
  const time = stats[changedAt];
  return {
    text: `${stats.mtimeMs} ${time} ${stats.size} ${stats.ino}`,
    isEmpty: stats.size === 0,
    isSettled: Math.abs(Date.now() - time) >= tickMilliseconds(time),
  };
}

/** For polling: text that differs from the last whenever one of the files may have been written. */
export function stampOfFiles(...files: string[]): string {
  const texts = files.map((file) => {
    const stamp = fileStamp(file, "mtimeMs");
    // Reading a SQLite file makes an empty log beside it, which is no change.
    if (!stamp || stamp.isEmpty) return "";
    return stamp.isSettled ? stamp.text : `${stamp.text} ${performance.now()}`;
  });
  return texts.join("/");
}
