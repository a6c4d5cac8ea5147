import { existsSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { globSync } from "tinyglobby";
import { expect, it } from "vitest";
import { findLoadCommands } from "../server/src/command/embedded";
import { scratchProject, statusesOf } from "./support/heddle";

const pages = globSync(["*.md", "{docs,examples,media}/**/*.md"]);
const textOf = (page) => readFileSync(page, "utf8");
const proseOf = (page) => textOf(page).replace(/^```.*?^```/gms, "");
const withoutCode = (page) => proseOf(page).replace(/`[^`\n]*`/g, "");

/** As GitHub makes them. */
const anchorsOf = (page) =>
  [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

it("links only to files and headings that exist", () => {
  const links = pages.flatMap((page) =>
    [...withoutCode(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].map(([, path, anchor]) => ({
      page,
      target: path ? posix.join(posix.dirname(page), path) : page,
      anchor,
    })),
  );
  expect(links).toContainEqual({ page: "README.md", target: "docs/engines.md", anchor: "what-has-been-run-for-real" });
  expect(
    links.filter(({ target, anchor }) => !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor))),
  ).toEqual([]);
});

it("shows only load commands that parse", () => {
  const commands = pages.flatMap((page) => findLoadCommands(textOf(page), "markdown"));
  expect(commands.length).toBeGreaterThan(10);
  expect(commands.flatMap(({ problems }) => problems)).toEqual([]);
});

it("builds the README's table, and runs its load", async () => {
  const example = (language) => new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, "s").exec(textOf("README.md"))[1];
  const project = scratchProject({
    "flights.csv": "origin,delay\nSFO,10\nSFO,20\n",
    "Warehouse/Ops/Raw.Flight.yml": "Table ID: Raw.Flight\nSource:\n  files: flights.csv\n",
    [/`(Warehouse\/.*\.sql)`/.exec(textOf("README.md"))[1]]: example("sql"),
    "flights.load": example("load"),
  });
  await project.ok("load", "--build", "--name", "Raw[.]Flight");
  const { report } = await project.ok("load", "--plan", "delays", "--json");
  expect(statusesOf(report)).toEqual({ "Flight.DelayByOrigin": "succeeded" });
  expect(await project.query("select delay from Flight.DelayByOrigin", "Warehouse/Ops")).toEqual([{ delay: 15 }]);
});
