import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { readConfiguration } from "../../server/src/configuration/configuration";
import { CONFIGURATION_KEYS } from "../../server/src/configuration/estate-keys";
import { ENGINES } from "../../server/src/engines";
import { duckdb } from "../../server/src/engines/duckdb/definition";
import { HEADER_KEYS } from "../../server/src/project/header-keys";
import { readDocument } from "../../server/src/project/read-document";
import { SOURCE_OPTION_KEYS } from "../../server/src/project/source-header";

const [documents, configuration] = ["documents", "configuration"].map((page) =>
  readFileSync(`docs/${page}.md`, "utf8"),
);
const examplesIn = (page) => [...page.matchAll(/^```\w+ ?(.*)\n(.*?(?:\n.*?)*?)^```/gm)];
const missingFrom = (page, keys) => keys.filter((key) => !page.includes(`\`${key}\``));

it("documents every header key", () => {
  expect(
    missingFrom(
      documents,
      Object.keys(HEADER_KEYS).filter((key) => !(key in SOURCE_OPTION_KEYS)),
    ),
  ).toEqual([]);
});

it.each(ENGINES.map(({ name }) => name))("documents every key of a %s estate", (engine) => {
  const keys = CONFIGURATION_KEYS.estates.type.each.keys(new Map([["engine", engine]]));
  expect(missingFrom(configuration, Object.keys(keys))).toEqual([]);
});

it("shows examples that have no problems", () => {
  const problems = [
    ...examplesIn(documents).map(([, path, text]) => readDocument(path, text, duckdb).problems),
    ...examplesIn(configuration).map(([, , text]) => readConfiguration("/nowhere", text).problems),
  ];
  expect(problems).toEqual([[], [], [], []]);
});
