import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";

/** Path -> content. Null removes the file. */
export type Files = Record<string, string | Uint8Array | null>;

export function writeFiles(root: string, files: Files) {
  for (const [path, content] of Object.entries(files)) {
    const file = join(root, path);
    if (content === null) {
      rmSync(file);
    } else {
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, content);
    }
  }
}

/** A directory that holds `files` until the current test ends. */
export function scratchDirectory(files: Files = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "heddle-")));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  writeFiles(root, files);
  return root;
}
