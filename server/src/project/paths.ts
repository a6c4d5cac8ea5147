import { isAbsolute, relative, sep } from "node:path";

/** A path as messages and stored records spell it on every system: relative, with `/`. */
export function relativeName(root: string, path: string): string {
  return relative(root, path).replaceAll(sep, "/");
}

/** The way down from a folder to a path, or undefined if the path is not in the folder. */
export function pathWithin(folder: string, path: string): string | undefined {
  const name = relativeName(folder, path);
  return name === ".." || name.startsWith("../") || isAbsolute(name) ? undefined : name;
}
