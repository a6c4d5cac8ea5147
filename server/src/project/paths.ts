import { isAbsolute, relative, sep } from "node:path";

/** A path as messages and stored records spell it on every system: relative, with `/`. */
export function relativeName(root: string, path: string): string {
  return relative(root, path).replaceAll(sep, "/");
}

/** `path` relative to `folder`, with `/`, or undefined if the path is outside the folder. */
export function pathWithin(folder: string, path: string): string | undefined {
  const name = relativeName(folder, path);
  return name === ".." || name.startsWith("../") || isAbsolute(name) ? undefined : name;
}
