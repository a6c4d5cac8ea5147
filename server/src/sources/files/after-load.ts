// Deletes or moves files whose contents are committed. Each step can be repeated after a crash.
import { copyFile, mkdir, open, rename, unlink } from "node:fs/promises";
import { dirname, join, parse } from "node:path";
import { codeOf, messageOf, type Problem } from "../../common/problem";
import { counted, listed } from "../../common/wording";
import type { AfterLoad } from "../../estate/source";
import { relativeName } from "../../project/paths";
import { hashOfFile, isUnchanged } from "./fingerprint";
import type { Inbox } from "./inbox";
import { type FoundFile, findFile } from "./listing";

/** The node's `after_load` in the JSON report. */
export interface AfterLoadReport {
  readonly action: AfterLoad["action"];
  readonly status: "done" | "failed";
  /** How many files were deleted or moved. */
  readonly files: number;
  readonly failed: readonly { readonly file: string; readonly error: string }[];
}

export async function consumeFiles(
  { base }: Inbox,
  afterLoad: AfterLoad,
  files: readonly FoundFile[],
  hadRejects: (file: FoundFile) => boolean,
): Promise<AfterLoadReport> {
  const failed: { file: string; error: string }[] = [];
  for (const file of files) {
    try {
      if (hadRejects(file)) throw new Error("it had rejects");
      if (!isUnchanged(file)) throw new Error("it changed after it was read");
      if (afterLoad.action === "delete") await unlink(file.path);
      else await move(file, join(afterLoad.directory, relativeName(base, file.path)));
    } catch (error) {
      failed.push({ file: file.name, error: messageOf(error) });
    }
  }
  const status = failed.length > 0 ? "failed" : "done";
  return { action: afterLoad.action, status, files: files.length - failed.length, failed };
}

/** A note about the files that stayed, if any did. */
export function filesLeft({ failed }: AfterLoadReport): Problem[] {
  const left = failed.map(({ file, error }) => `${file} (${error})`);
  const message = `\`after load\` left ${counted(left.length, "file")} in place: ${listed(left)}.`;
  return left.length > 0 ? [{ code: "files_left", message }] : [];
}

/** Waits until a file's bytes are on the disk, for when its only other copy is about to go. */
export async function flush(path: string): Promise<void> {
  // A source file may be read-only, and only Windows needs write access to flush it.
  const handle = await open(path, process.platform === "win32" ? "r+" : "r");
  await handle.datasync().finally(() => handle.close());
}

async function move(file: FoundFile, wanted: string): Promise<void> {
  await mkdir(dirname(wanted), { recursive: true });
  const destination = await destinationFor(file, wanted);
  try {
    await rename(file.path, destination);
  } catch (error) {
    if (codeOf(error) !== "EXDEV") throw error;
    const partial = join(dirname(destination), `.${parse(destination).base}.partial`);
    await copyFile(file.path, partial);
    await flush(partial);
    await rename(partial, destination);
    await unlink(file.path);
  }
}

/** Never overwrites a different file of the same name: a second `name.csv` becomes `name.2.csv`. */
async function destinationFor(file: FoundFile, wanted: string): Promise<string> {
  const { dir, name, ext } = parse(wanted);
  for (let copy = 1; ; copy++) {
    const path = copy === 1 ? wanted : join(dir, `${name}.${copy}${ext}`);
    const holder = findFile(path, file.name);
    if (!holder || (holder.size === file.size && (await hashOfFile(holder)) === (await hashOfFile(file)))) return path;
  }
}
