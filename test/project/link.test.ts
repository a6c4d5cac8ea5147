import { describe, expect, it } from "vitest";
import { problemText } from "../../server/src/common/problem";
import { duckdb } from "../../server/src/engines/duckdb/definition";
import { fabric } from "../../server/src/engines/fabric/definition";
import { sqlserver } from "../../server/src/engines/sqlserver/definition";
import { listDocumentPaths } from "../../server/src/project/discover";
import { linkProject, readProject } from "../../server/src/project/link";
import { readDocument } from "../../server/src/project/read-document";
import { scratchDirectory } from "../support/files";
import { python, sql } from "./support";

const table = (name, body = undefined, lines = "") => ({
  [`Warehouse/Ops/${name}.sql`]: sql(`Table ID: ${name}\n${lines}`, body),
});
/** Documents pass through JSON, as those that a build has stored do. */
function link(files, engine = duckdb) {
  const documents = Object.entries(files).map(([path, text]) =>
    JSON.parse(JSON.stringify(readDocument(path, text, engine))),
  );
  return linkProject(documents, [], engine);
}
const problemsOf = (files, engine) => link(files, engine).problems.map(problemText);
const upstreamOf = (files, engine) => {
  const { declarations, problems } = link(files, engine);
  expect(problems).toEqual([]);
  return [...declarations.values()].map(({ id, upstream }) => [id, ...upstream].join(" < "));
};

describe("references", () => {
  it("put each object after what it reads, through shortcuts and Folders", () => {
    const files = {
      ...table("A.Last", "from A.Landed, Erp.dbo.Outside, information_schema.tables"),
      "Warehouse/Ops/shortcuts.yml": "logical:\n  A.Landed: Lakehouse/L/Tables/A.B",
      "Lakehouse/L/Tables/A.B.yml": "Table ID: A.B\nSource: { folder: A.B }",
      "Lakehouse/L/Files/A.B.yml": "Folder ID: A.B\nFile key: '*'\nSource: { files: in/* }",
    };
    expect(upstreamOf(files)).toEqual([
      "Lakehouse/L/Files/A.B",
      "Lakehouse/L/Tables/A.B < Lakehouse/L/Files/A.B",
      "Warehouse/Ops/A.Landed < Lakehouse/L/Tables/A.B",
      "Warehouse/Ops/A.Last < Warehouse/Ops/A.Landed",
    ]);
  });

  it("reach a Lakehouse's shortcuts from Python and from SQL", () => {
    const files = {
      "Lakehouse/L/shortcuts.py": `A__In = Shortcut("folder", "physical", "Lakehouse/E/Files/in")
Ref = Shortcut("schema", "physical", "Lakehouse/E/dbo")`,
      "Lakehouse/L/Tables/A__B.py": python("Table ID: A.B\nSchema: { a: int }", "A__B", "from shortcuts import A__In"),
      "Lakehouse/L/Tables/A.C.sql": sql("View ID: A.C", "select * from Ref.Anything"),
    };
    expect(upstreamOf(files, fabric)).toContain("Lakehouse/L/Tables/A.B < Lakehouse/L/Files/A.In");
  });

  it("ignore case on DuckDB, and are then spelled as declared", () => {
    const files = { ...table("A.B"), ...table("A.C", "select * from a.b, A.b") };
    expect(link(files).declarations.get("Warehouse/Ops/A.C").reads).toMatchObject([{ reference: { text: "A.B" } }]);
    expect(link(files, sqlserver).problems).toMatchObject([{ suggestion: "A.B" }, { suggestion: "A.B" }]);
  });

  it("are refused at their place, with the nearest name", () => {
    expect(problemsOf({ ...table("Raw.Flight"), ...table("A.C", "select *\nfrom Raw.Flihgt") })).toEqual([
      "Warehouse/Ops/A.C.sql:6:6: Warehouse/Ops has no Table, View or shortcut called Raw.Flihgt. Did you mean Raw.Flight?",
    ]);
  });

  it("need a shortcut to reach another item", () => {
    const files = { "Warehouse/Other/A.B.sql": sql("Table ID: A.B"), ...table("A.C", "from A.B") };
    expect(problemsOf(files)).toEqual([
      expect.stringMatching(/Warehouse\/Other\/A.B is in another item. Add a shortcut/),
    ]);
  });

  it("to a broken document add no problem of their own", () => {
    const { problems, declarations } = link({ "Warehouse/Ops/A.B.sql": "oops", ...table("A.C", "from A.B") });
    expect(problems).toMatchObject([{ code: "missing_header" }]);
    expect([...declarations.keys()]).toEqual(["Warehouse/Ops/A.C"]);
  });

  it("add none either while their item's shortcuts cannot be read", () => {
    const files = { "Warehouse/Ops/shortcuts.yml": "logical: [", ...table("A.C", "from A.Landed") };
    expect(link(files).problems).toMatchObject([{ code: "invalid_yaml" }]);
  });

  it("from a logical shortcut must name an object of the project", () => {
    const files = { ...table("A.B"), "Warehouse/W/shortcuts.yml": "logical:\n  A.B: Warehouse/Ops/A.b" };
    expect(link(files).problems).toMatchObject([{ suggestion: "Warehouse/Ops/A.B", place: { line: 2, column: 8 } }]);
  });
});

describe("collisions", () => {
  it.each([
    [
      { "Warehouse/Ops/A.B.yml": "Table ID: A.B\nSource: { files: x }" },
      /A.B is also declared in Warehouse\/Ops\/A.B.yml/,
    ],
    [{ "Warehouse/Ops/shortcuts.yml": "physical:\n  A.B: Warehouse/E/A.B" }, /also declared in .*shortcuts.yml/],
    [table("A.b"), /A.B and A.b differ only by case/],
    [table("a.C"), /The schema a differs only by case from A/],
  ])("are refused (%#)", (other, reason) => {
    expect(problemsOf({ ...table("A.B"), ...other })[0]).toMatch(reason);
  });

  it("include anything inside a schema shortcut", () => {
    const files = {
      "Lakehouse/L/shortcuts.py": 'A = Shortcut("schema", "physical", "Lakehouse/E/dbo")',
      "Lakehouse/L/Tables/A.B.sql": sql("Table ID: A.B"),
    };
    expect(problemsOf(files, fabric)).toEqual([expect.stringMatching(/The whole schema A is a shortcut/)]);
  });
});

describe("$ references", () => {
  it("borrow text along a chain and through a shortcut, and are no dependency", () => {
    const { declarations, problems } = link({
      "Warehouse/W/A.First.sql": sql("Table ID: A.First\nDescription: Flights.\nColumn notes: { id: The number. }"),
      "Warehouse/Ops/shortcuts.yml": "logical:\n  A.Short: Warehouse/W/A.First",
      ...table("A.B", undefined, "Description: $A.Short"),
      ...table("A.C", undefined, "Description: $A.B"),
      ...table("A.D", undefined, "Description: $A.Short[id]"),
    });
    expect(problems).toEqual([]);
    expect(declarations.get("Warehouse/Ops/A.C")).toMatchObject({ description: "Flights.", upstream: [] });
    expect(declarations.get("Warehouse/Ops/A.D").description).toBe("The number.");
  });

  it.each([
    ["Lineage: $A.Gone", "unresolved_reference"],
    ["Column notes:\n  id: $A.B[constructor]", "unresolved_reference"],
    ["Foreign keys:\n  - id: A.Gone[id]", "unresolved_reference"],
    ["Description: $A.C", "reference_loop"],
  ])("refuse %j", (lines, code) => {
    expect(link({ ...table("A.B"), ...table("A.C", undefined, lines) }).problems).toMatchObject([{ code }]);
  });
});

describe("a cycle", () => {
  it("is named in order, where its first member reads the next", () => {
    const files = { ...table("A.A", "from A.C"), ...table("A.B", "from A.A"), ...table("A.C", "from A.B") };
    expect(problemsOf({ ...files, ...table("A.D", "from A.A") })).toEqual([
      "Warehouse/Ops/A.A.sql:5:6: These read one another in a cycle: A.A → A.C → A.B → A.A. Remove one of the references.",
    ]);
  });

  it("may be 10,000 long, with descriptions borrowed all the way round", () => {
    const files = {};
    for (let at = 0; at < 10_000; at++) {
      Object.assign(
        files,
        table(`A.T${at}`, `from A.T${(at + 1) % 10_000}`, `Description: ${at ? `$A.T${at - 1}` : "One."}`),
      );
    }
    const { problems, declarations } = link(files);
    expect(problems).toMatchObject([{ code: "cycle", message: expect.stringContaining("A.T19 → 9,980 more → A.T0") }]);
    expect(declarations.get("Warehouse/Ops/A.T9999").description).toBe("One.");
  });
});

describe("a project's folder", () => {
  const headed = sql("Table ID: A.B");

  it("holds documents among files that are none", () => {
    const documents = [
      "Lakehouse/L/Files/A__B.py",
      "Lakehouse/L/Tables/A.B.yml",
      "Lakehouse/L/shortcuts.py",
      "Warehouse/Ops/A.B.sql",
      "Warehouse/Ops/schemas/A.yml",
    ];
    const others = {
      "Warehouse/Ops/_ignore/A.C.sql": headed,
      "Warehouse/Ops/._A.B.sql": headed,
      "Warehouse/Ops/A.B.sql.orig": headed,
      "Warehouse/Ops/tests/A.B.sql": sql("Test ID: A.B"),
      "Warehouse/Ops/notes/idea.sql": "select 1",
      "Warehouse/Ops/lint.yml": "rules: []",
      "Lakehouse/L/lib/deep/helper.py": "",
      "Warehouse/Empty/README.md": "",
      "PowerBI/Sales/model.tmdl": "",
    };
    const root = scratchDirectory({ ...Object.fromEntries(documents.map((path) => [path, ""])), ...others });
    expect(listDocumentPaths(root)).toEqual({
      paths: documents,
      items: ["Lakehouse/L", "Warehouse/Empty", "Warehouse/Ops"],
      problems: [],
    });
  });

  it.each([
    "A.B.sql",
    "Warehouse/A.B.sql",
    "warehouse/Ops/A.B.sql",
    "Warehouse/Ops/A.B.SQL",
    "Warehouse/Ops/staging/A.B.sql",
    "Lakehouse/L/A.B.sql",
  ])("never passes over a document at %s in silence", (path) => {
    const { problems } = readProject(scratchDirectory({ [path]: headed }), duckdb);
    expect(problems).toMatchObject([{ code: "misplaced_document", place: { file: path } }]);
  });

  it("names a file that is not UTF-8, and reads the rest", () => {
    const root = scratchDirectory({ ...table("A.C", "from A.B"), "Warehouse/Ops/A.B.sql": Buffer.from("é", "latin1") });
    const { problems, declarations } = readProject(root, duckdb);
    expect(problems).toMatchObject([{ code: "not_utf8", place: { file: "Warehouse/Ops/A.B.sql" } }]);
    expect(declarations.size).toBe(1);
  });
});
