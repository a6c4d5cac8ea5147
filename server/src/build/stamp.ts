import { join } from "node:path";
import { version } from "../../../package.json";
import { fileStamp } from "../system/file-stamp";

/** Stays the same only while the file and Heddle's version do. It is empty where the file must be read to be sure. */
export function documentStamp(root: string, path: string): string {
  const stamp = fileStamp(join(root, path), "ctimeMs");
  return stamp?.isSettled ? `${version} ${stamp.text}` : "";
}
