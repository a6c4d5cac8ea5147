import { existsSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { globSync } from "tinyglobby";
import { expect, it } from "vitest";

const page = readFileSync("docs/architecture.md", "utf8");

/** The rows of the page's table, innermost first. A folder may import itself and the folders of earlier rows. */
const LAYERS = [...page.matchAll(/^\| ((?:`\w+\/`,? )+)/gm)].map(([, cell]) => cell.match(/\w+/g));

const folderOf = (file: string) => (file.startsWith("client/") ? "client" : (file.split("/")[2] ?? ""));
const layerOf = (file: string) => LAYERS.findIndex((layer) => layer.includes(folderOf(file)));

const imports = globSync(["server/src/**/*.ts", "client/**/*.{ts,tsx}"]).flatMap((file) =>
  [...readFileSync(file, "utf8").matchAll(/(?:^import |\bfrom |\bimport\()"([^"]+)"/gm)].map(([, name = ""]) => ({
    file,
    name,
    inside: name.startsWith(".") ? posix.join(posix.dirname(file), name) : undefined,
  })),
);

it("gives every folder of the server a layer", () => {
  expect(globSync("server/src/**/*.ts").filter((file) => layerOf(file) === -1)).toEqual([]);
});

it("describes only files and folders that exist", () => {
  const named = [...page.matchAll(/`((?:[a-z]+\/)+(?:[\w.-]+\.ts)?)`/g)].map(([, path]) => path);
  expect(named).toContain("plan/plan-load.ts");
  expect(named.filter((path) => !existsSync(path) && !existsSync(`server/src/${path}`))).toEqual([]);
});

it("points every import in the server inward", () => {
  const outward = imports.filter(
    ({ file, inside }) =>
      file.startsWith("server/") &&
      inside?.includes("/src/") &&
      folderOf(inside) !== folderOf(file) &&
      (folderOf(inside) === "client" || layerOf(inside) >= layerOf(file)),
  );
  expect(outward).toEqual([]);
});

it("lets the client know only the protocol", () => {
  const beyond = imports.filter(
    ({ file, inside }) =>
      file.startsWith("client/") && inside?.startsWith("server/") && folderOf(inside) !== "protocol",
  );
  expect(beyond).toEqual([]);
});

it("keeps files, sockets and the editor out of planning", () => {
  const impure = imports.filter(
    ({ file, name }) => ["estate", "plan"].includes(folderOf(file)) && /^(vscode|node:(?!vm$))/.test(name),
  );
  expect(impure).toEqual([]);
});
