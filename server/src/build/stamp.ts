import { version } from "../../../package.json";
import { fileStamp } from "../system/file-stamp";

/** Changes when the file or Heddle's version does. Empty if the file is missing or too recently modified to trust. */
export function documentStamp(root: string, path: string): string {
  const stamp = fileStamp(`${root}/${path}`, "ctimeMs");
  return stamp?.isSettled ? `${version} ${stamp.text}` : "";
}
