import { createHash } from "node:crypto";
import { HeddleError } from "../../common/problem";
import { type FoundFile, findFile } from "./listing";
import { bytesOf } from "./text";

/** A hash of a file's first `size` bytes. */
export async function hashOfFile(file: FoundFile, signal?: AbortSignal): Promise<string> {
  const hash = createHash("sha256");
  for await (const bytes of bytesOf(file, signal)) hash.update(bytes);
  return hash.digest("base64url");
}

export function isUnchanged(file: FoundFile): boolean {
  return findFile(file.path, file.name)?.stamp === file.stamp;
}

/** Throws if a file changed during the read. A file that is still being written may end in the middle of a value. */
export function assertUnchanged(files: readonly FoundFile[]): void {
  const changed = files.find((file) => !isUnchanged(file));
  if (!changed) return;
  const help = "Run the load again once it is complete. A writer should use another name until then.";
  throw new HeddleError(
    {
      code: "file_changing",
      message: "The file changed while it was being read.",
      help,
      place: { file: changed.name },
    },
    { retryable: true },
  );
}
