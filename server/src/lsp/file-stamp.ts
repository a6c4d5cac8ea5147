import { statSync } from "node:fs";

/** A file system's clock ticks coarsely, so a write this soon after another may leave the same time. */
const UNSETTLED_MILLISECONDS = 20;

/** Text that differs whenever one of the files may have changed. An empty file counts as missing. */
export function stampOfFiles(...files: string[]): string {
  const stamps = files.map((file) => {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats?.size) return "";
    const isUnsettled = Math.abs(Date.now() - stats.mtimeMs) < UNSETTLED_MILLISECONDS;
    return `${stats.ino} ${stats.size} ${stats.mtimeMs} ${isUnsettled ? performance.now() : ""}`;
  });
  return stamps.join("/");
}
