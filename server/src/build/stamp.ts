import { statSync } from "node:fs";
import { join } from "node:path";
import { version } from "../../../package.json";

/** A file can change again within its clock's tick and keep its times. Some file systems tick in whole seconds. */
const tickMilliseconds = (time: number): number => (time % 1000 === 0 ? 2000 : 50);

/** Text that stays the same only while the file does, and Heddle's reading of it. It is empty where that is unsure. */
export function stampOf(root: string, path: string): string {
  const stats = statSync(join(root, path), { throwIfNoEntry: false });
  if (!stats || Date.now() - stats.ctimeMs < tickMilliseconds(stats.ctimeMs)) return "";
  return `${version} ${stats.mtimeMs} ${stats.ctimeMs} ${stats.size} ${stats.ino}`;
}
