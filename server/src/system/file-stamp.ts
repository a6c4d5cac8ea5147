import { statSync } from "node:fs";

/**
 * The resolution of a file's timestamps, which is 2 seconds on some file systems.
 * Two changes within one tick can leave the same timestamps.
 */
const tickMilliseconds = (time: number): number => (time % 1000 === 0 ? 2000 : 50);

export interface FileStamp {
  /** The file's times, size and inode. */
  readonly text: string;
  readonly isEmpty: boolean;
  /** Whether any further change is sure to alter `text`. False for one tick after a change. */
  readonly isSettled: boolean;
}

/**
 * Undefined for a missing file. Use `ctimeMs` to also notice a write that restored the modification time.
 * Use `mtimeMs` if readers set the file's owner, which changes its ctime: SQLite does so when it runs as root.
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

/** For polling: text that differs from the previous call's whenever one of the files may have been written. */
export function stampOfFiles(...files: string[]): string {
  const texts = files.map((file) => {
    const stamp = fileStamp(file, "mtimeMs");
    // Reading a SQLite database creates an empty write-ahead log beside it, which must not count as a change.
    if (!stamp || stamp.isEmpty) return "";
    return stamp.isSettled ? stamp.text : `${stamp.text} ${performance.now()}`;
  });
  return texts.join("/");
}
