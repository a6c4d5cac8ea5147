import { describe, expect, it } from "vitest";
import { duckdb } from "../../server/src/engines/duckdb/definition";
import { fabric } from "../../server/src/engines/fabric/definition";
import { readDocument } from "../../server/src/project/read-document";
import { faultsIn, python, sql } from "./support";

const SQL = "Warehouse/Ops/A.B.sql";
const YAML = "Lakehouse/Landing/Tables/A.B.yml";
const FOLDER = "Lakehouse/Landing/Files/A.B.yml";
const PYTHON = "Lakehouse/Landing/Tables/A__B.py";

const table = (lines = "", body = undefined) => sql(`Table ID: A.B\n${lines}`, body);
const faults = (path, text, engine = duckdb) => faultsIn(text, readDocument(path, text, engine).problems);
function declared(path, text, engine = duckdb) {
  const { declarations, problems } = readDocument(path, text, engine);
  expect(problems).toEqual([]);
  return declarations[0];
}
const referencesOf = (...document) => declared(...document).references.map(({ text }) => text);

describe("a SQL Table", () => {
  it("needs only its ID and a query", () => {
    expect(declared(SQL, table()).definition).toEqual({
      kind: "table",
      key: { itemType: "Warehouse", itemName: "Ops", area: null, schema: "A", object: "B" },
      body: {
        kind: "sql",
        statements: [{ role: "rows", text: "select 1 as id", line: 5, verb: "select", references: [] }],
      },
      strategy: "snapshot",
      static: false,
      prohibitRebuild: false,
      declaredColumns: null,
      primaryKey: [],
      uniqueKeys: [],
      notNull: [],
      identity: null,
      comparisonColumns: null,
      hasLoad: true,
      thresholds: { deletePercentage: 5, updatePercentage: 20, rows: 1_000_000 },
    });
  });

  it("takes every key of Weaver's header", () => {
    const header = `Description: Costs in US$, at $5 or $$Five.Each
Lineage: $A.C
Notes: |
  Two: lines
Revision notes:
  - 14/03/2025 Created.
Static: yes
Prohibit rebuild: On
Incremental: true
Schema:
  Flight no: int
  no: decimal(10, 2)
  007: text
Primary key: Flight no
Unique keys:
  - no, 007
Foreign keys:
  - no: Warehouse/Ref/A.C[x]
Not null: [no]
Identity: Flight key
Comparison columns: 007
Column notes:
  Flight key: $A.C[x]
Delete percentage threshold: 0
Update percentage threshold: 100
Stability row threshold: 1_000`;
    expect(declared(SQL, table(header))).toMatchObject({
      description: "Costs in US$, at $5 or $Five.Each",
      definition: {
        strategy: "merge",
        static: true,
        prohibitRebuild: true,
        declaredColumns: [{ name: "Flight no" }, { name: "no", type: "decimal(10, 2)" }, { name: "007" }],
        primaryKey: ["Flight no"],
        uniqueKeys: [["no", "007"]],
        notNull: ["no"],
        identity: "Flight key",
        comparisonColumns: ["007"],
        thresholds: { deletePercentage: 0, updatePercentage: 100, rows: 1000 },
      },
      mentions: [{ key: { object: "C" } }, { column: "x" }, { key: { itemName: "Ref" } }],
    });
  });

  it.each([
    ["Primary Key: id", "unknown_key: Primary Key"],
    ["constructor: x", "unknown_key: constructor"],
    ["File key: x", "misplaced_key: File key"],
    ["Source: { files: x }", "misplaced_key: Source"],
    ["Delta minReaderVersion: 1", "misplaced_key: Delta minReaderVersion"],
    ["View ID: A.B", "misplaced_key: View ID"],
    ["Static: true\nStatic: false", "repeated_key: Static"],
    ["Static: maybe", "invalid_value: maybe"],
    ["Description: TBD", "invalid_value: TBD"],
    ["Description: Like $A.C but later", "invalid_value: Like $A.C but later"],
    ["Description: $Elsewhere/A.C", "invalid_value: $Elsewhere/A.C"],
    ["Notes:", "invalid_value: Notes"],
    ["Revision notes: [Created]", "invalid_value: Created"],
    ["Revision notes: [2025-03-14]", "invalid_value: 2025-03-14"],
    ["Revision notes: [2025-14-03 Made]", "invalid_value: 2025-14-03 Made"],
    ["Revision notes: [2025-03-14 a, 15/03/2025 b]", "invalid_value: 15/03/2025 b"],
    ["Dependencies: A.C", "invalid_value: A.C"],
    ["Dependencies: [C]", "invalid_value: C"],
    ["Dependencies: [A.C, A.C]", "invalid_value: A.C"],
    ["Dependencies: [A.B]", "self_reference: A.B"],
    ["Primary key: [a, b]", "invalid_value: [a, b]"],
    ["Primary key: a,, b", "invalid_value: a,, b"],
    ["Primary key: ab, c, ab", "invalid_value: ab"],
    ["Not null: a", "invalid_value: a"],
    ["Unique keys: []", "invalid_value: []"],
    ["Foreign keys:\n  - a, b: A.C[x]", "invalid_value: a, b: A.C[x]"],
    ["Identity: a, b", "invalid_value: a, b"],
    ["Delete percentage threshold: 101", "invalid_value: 101"],
    ["Update percentage threshold: 2.5", "invalid_value: 2.5"],
    ["Schema:", "invalid_value: Schema"],
    ["Schema: { a: , b: int }", "invalid_value: a"],
    ["Schema: { a: int, A: int }", "invalid_value: A"],
    ["Schema: { a: decimal(10,2) }", "invalid_value: 2)"],
    ["Schema: { ROW_SIGNATURE: int }", "managed_column: ROW_SIGNATURE"],
    ["Identity: Row insert datetime", "managed_column: Row insert datetime"],
    ["Schema: { id: int, b: int }\nPrimary key: b, ID", "unknown_column: ID"],
    ["Schema: { id: int }\nColumn notes: { x: y }", "unknown_column: x"],
    ["Comparison columns: a", "conflicting_keys: Comparison columns"],
    ["Primary key: a\nComparison columns: b, a", "conflicting_keys: a"],
    ["Primary key: a\nNot null: [b, a]", "conflicting_keys: a"],
    ["Primary key: a, b\nUnique keys:\n  - a,b", "conflicting_keys: a,b"],
    ["Primary key: a\nIdentity: a", "conflicting_keys: a"],
    ["Incremental: true", "conflicting_keys: Incremental"],
  ])("refuses %j at the word at fault", (lines, fault) => {
    expect(faults(SQL, table(lines))).toEqual([fault]);
  });

  it.each([
    ["select 1", "missing_header: select 1"],
    ["/* Copyright */\nselect 1", "missing_header: /* Copyright */"],
    [`-- Mine\n${table()}`, "missing_header: Table ID:"],
    ["/* Table ID: A.B\nselect 1", "unclosed_sql: /*"],
    [sql("Table id: A.B"), "unknown_key: Table id"],
    [sql("View id: A.B"), "unknown_key: View id"],
    [sql("Static: true"), "missing_key: Static"],
    [sql("Table ID: A.b"), "name_mismatch: A.b"],
    [sql("Table ID: B"), "invalid_value: B"],
    [table("", ""), "invalid_body: A.B"],
    [table("", "create table t (a int)"), "invalid_body: create table t (a int)"],
    [table("Primary key: id", "select 1; select 2"), "invalid_body: select 2"],
    [table("Primary key: id\nIncremental: true", "select 1; select 2; select 3"), "invalid_body: select 3"],
    [sql("View ID: A.B", "create view A.B as select 1"), "invalid_body: create view A.B as select 1"],
    [sql("View ID: A.B", "select 1; select 2"), "invalid_body: select 2"],
    [sql("View ID: A.B", "from A.B"), "self_reference: A.B"],
    [sql("View ID: A.B\nIncremental: true"), "misplaced_key: Incremental"],
    [table("", `select '${"x".repeat(4_000_000)}'`), "limit_exceeded: "],
  ])("refuses a broken document (%#)", (text, fault) => {
    expect(faults(SQL, text)).toEqual([fault]);
  });

  it.each([
    ["Warehouse/Ops/query.sql", "invalid_name"],
    ["Warehouse/Ops/A.B.C.sql", "invalid_name"],
    ["Warehouse/Ops/A .B.sql", "invalid_name"],
    ["Lakehouse/Landing/Files/A.B.sql", "misplaced_document"],
  ])("cannot be called %s", (path, code) => {
    expect(readDocument(path, table(), duckdb).problems).toMatchObject([{ code, place: { file: path, line: 1 } }]);
  });

  it.each(["_.B", "A__x.B"])("cannot be %s, whose schema is reserved", (name) => {
    expect(faults(`Warehouse/Ops/${name}.sql`, sql(`Table ID: ${name}`))).toEqual([`invalid_name: ${name}`]);
  });

  it("may be incremental without a key where Weaver runs it", () => {
    expect(faults(SQL, table("Incremental: true"), fabric)).toEqual([]);
  });

  it("depends on what it reads, but not on itself or the catalogue", () => {
    const text = table("", "from A.C, a.b, _.Bookmark, _.run, Other.A.D, A.C");
    expect(referencesOf(SQL, text)).toEqual(["A.C", "Other.A.D"]);
  });

  it("depends only on its Dependencies, if it lists any", () => {
    expect(referencesOf(SQL, table("Dependencies: [A.D]", "from A.C"))).toEqual(["A.D"]);
    expect(referencesOf(SQL, table("Dependencies: []", "from A.C"))).toEqual([]);
  });

  it("is read in its item's dialect on Fabric", () => {
    expect(referencesOf(SQL, table("", "select * from [A].[C]"), fabric)).toEqual(["A.C"]);
    expect(referencesOf("Lakehouse/L/Tables/A.B.sql", table("", "select * from `A`.`C`"), fabric)).toEqual(["A.C"]);
  });
});

describe("a document's meaning", () => {
  const original = table("Primary key: id", "select 'a\nb' as id, 1+2 from A.C");
  const meaningOf = (text) => declared(SQL, text).meaning;

  it.each([
    `\uFEFF${original.replaceAll("\n", "\r\n")}`,
    table("Description: New.\n# why\nPrimary key:   'id'", "-- note\nselect\t'a\nb' as id /* x */,\n1 + 2 from A.C;"),
    original.replace("\nPrimary", "\rPrimary"),
    "/* Table ID: A.B\n   Primary key: id */ select 'a\nb' as id, 1+2 from A.C",
    "\n/*\n    Table ID: A.B\n    Primary key: id\n */\nselect 'a\nb' as id, 1+2 from A.C",
  ])("is untouched by comments, descriptions and layout (%#)", (text) => {
    expect(meaningOf(text)).toBe(meaningOf(original));
  });

  it.each([
    ["1+2", "1+3"],
    ["a\nb", "a b"],
    ["as id", "as ID"],
    ["key: id", "key: id, x"],
    ["key: id", "key: id\nDependencies: []"],
  ])("changes when %j becomes %j", (from, to) => {
    expect(meaningOf(original.replace(from, to))).not.toBe(meaningOf(original));
  });

  it("differs from its signature, which only line ends and a BOM leave alone", () => {
    const signatureOf = (text) => readDocument(SQL, text, duckdb).signature;
    expect(signatureOf(`\uFEFF${original.replaceAll("\n", "\r\n")}`)).toBe(signatureOf(original));
    expect(signatureOf(`${original}-- note`)).not.toBe(signatureOf(original));
  });
});

describe("a YAML document", () => {
  it("reads files in a given format", () => {
    const source = "files: data/*.csv\n  delimiter: tab\n  skip: 2\n  nulls: [NULL, '']\n  after load: { move: done }";
    expect(declared(YAML, `Table ID: A.B\nAllow empty: true\nSource:\n  ${source}`).definition).toMatchObject({
      strategy: "append",
      body: {
        allowEmpty: true,
        source: { glob: "data/*.csv", delimiter: "\t", skip: 2, nulls: ["NULL", ""], afterLoad: { directory: "done" } },
      },
    });
  });

  it("depends on the Folder that it reads, whatever else it lists", () => {
    expect(referencesOf(YAML, "Table ID: A.B\nDependencies: [A.C]\nSource: { folder: A.B }")).toEqual([
      "Files.A__B",
      "A.C",
    ]);
  });

  it("is incremental by default if it is a Folder", () => {
    const folder = (lines) => declared(FOLDER, `Folder ID: A.B\nSource: { files: in/* }\n${lines}`).definition;
    expect(folder("File key: a\\*.csv")).toMatchObject({ strategy: "merge", fileKey: ["a/*.csv"] });
    expect(folder("File key: [a, b]\nIncremental:")).toMatchObject({ strategy: "snapshot", fileKey: ["a", "b"] });
  });

  it.each([
    [YAML, "", "missing_header: "],
    [YAML, "Table ID: A.B", "missing_key: A.B"],
    [YAML, "Table ID: A.B\nSource: { file: x }", "unknown_key: file"],
    [YAML, "Table ID: A.B\nSource: { files: x, folder: A.B }", "missing_key: { files: x, folder: A.B }"],
    [YAML, "Table ID: A.B\nSource: { files: x, after load: keep }", "invalid_value: keep"],
    [YAML, "Table ID: A.B\nIncremental: no\nSource: { files: x, after load: delete }", "conflicting_keys: Incremental"],
    [FOLDER, "Folder ID: A.B\nSource: { files: x }", "missing_key: A.B"],
    [FOLDER, "Folder ID: A.B\nFile key: ../x\nSource: { files: x }", "invalid_value: ../x"],
    ["Warehouse/Ops/schemas/A.yml", "Schema ID: B", "name_mismatch: B"],
    ["Warehouse/Ops/schemas/A.yml", "Schema ID: A\nOwner: me", "unknown_key: Owner"],
  ])("in %s refuses %j", (path, text, fault) => {
    expect(faults(path, text)).toEqual([fault]);
  });
});

describe("a Python document", () => {
  const module = (imports) => python("Table ID: A.B\nSchema: { id: int }", "A__B", imports);

  it("depends on what it imports from the project", () => {
    const imports = `import os, Tables.A__C as c
from Files.A__D import A__D  # from Tables.X__Y import Z
from .A__E import A__E; from ..Files import (
    A__F,
    A__G as g,
)
from shortcuts import A__H, Whole
from lib.a__b import helper
from __future__ import annotations
TEXT = '''
from Tables.X__Y import Z
'''
def later():
    from . import A__I`;
    expect(referencesOf(PYTHON, module(imports), fabric).join(" ")).toBe(
      "Tables.A__C Files.A__D Tables.A__E Files.A__F Files.A__G shortcuts.A__H shortcuts.Whole Tables.A__I",
    );
  });

  it.each([
    '# A comment\n"""Table ID: A.B\n\n    Schema: { id: int }\n    """',
    "r'''\\\nTable ID: A.B\nSchema: { id: int }'''",
  ])("finds its header in the docstring %j", (docstring) => {
    expect(faults(PYTHON, `${docstring}\nclass A__B(weaver.Table):\n\tdef read(self): ...`, fabric)).toEqual([]);
  });

  it.each([
    [module("from A__C import A__C"), "invalid_import: A__C"],
    [module("from shortcuts import *"), "invalid_import: *"],
    [module("x = 'open"), "invalid_python: '"],
    [module().replace("class A__B", "class AB"), "invalid_class: AB"],
    [module().replace("(Table)", "(Folder)"), "invalid_class: class A__B(Folder):"],
    [module().replace("def read", "def load"), "invalid_class: A__B"],
    [module().replace("def read", "async def read"), "invalid_class: async def read(self):"],
    [python("Table ID: A.B", "A__B"), "missing_key: A.B"],
    [module().replace("Schema", "Has load procedure: false\nSchema"), "conflicting_keys: Has load procedure"],
    ["import os", "missing_header: import os"],
  ])("refuses a broken module (%#)", (text, fault) => {
    expect(faults(PYTHON, text, fabric)).toEqual([fault]);
  });

  it("runs only on Fabric", () => {
    expect(faults(PYTHON, module(), duckdb)).toEqual(["python_needs_fabric: A.B"]);
  });
});

describe("shortcuts", () => {
  const YML = "Warehouse/Ops/shortcuts.yml";
  const PY = "Lakehouse/Landing/shortcuts.py";
  const definitionsIn = (path, text) =>
    readDocument(path, text, fabric).declarations.map(({ definition }) => definition);

  it("are views in a Warehouse", () => {
    const text = "logical:\n  Warehouse/Ops/A.B: Lakehouse/L/Tables/C.D\nphysical:\n  A.C: Warehouse/Erp/dbo.E";
    expect(definitionsIn(YML, text)).toMatchObject([
      { key: { object: "B" }, shortcutType: "View", targetType: "Logical", target: { area: "Tables", object: "D" } },
      { key: { itemName: "Ops", object: "C" }, targetType: "Physical", target: { itemName: "Erp", area: null } },
    ]);
  });

  it("are read from Python without running it", () => {
    const text = `"""Ours."""
from weaver import Shortcut
A__B = Shortcut("table", "logical", "Warehouse/Ops/" "C.D")
A__C = Shortcut(
    shortcut_type='folder', target_type="physical",  # theirs
    target="Lakehouse/Erp/Files/in/2025", workspace="Finance",
)
Ref = Shortcut("schema", "physical", "Lakehouse/Erp/dbo", None)`;
    expect(definitionsIn(PY, text)).toMatchObject([
      { key: { area: "Tables", object: "B" }, shortcutType: "Table", target: { schema: "C", object: "D" } },
      { key: { area: "Files" }, workspace: "Finance", target: { schema: "in", object: "2025" } },
      { key: { schema: "Ref", object: "Ref" }, shortcutType: "Schema", target: { schema: "dbo", object: "" } },
    ]);
  });

  it.each([
    [YML, "logical:\n  Warehouse/Other/A.B: Warehouse/W/C.D", "Warehouse/Other/A.B"],
    [YML, "logical:\n  A.B: Warehouse/Ops/C.D", "Warehouse/Ops/C.D"],
    [YML, "logical:\n  A.B: C.D", "C.D"],
    [YML, "logical:\n  A.B: Lakehouse/L/Files/C.D", "Lakehouse/L/Files/C.D"],
    [PY, "print('x')", "print('x')"],
    [PY, "A__B = Shortcut('table', 'logical', TARGET)", "TARGET"],
    [PY, "A__B = Shortcut('table', 'logical', f'{x}')", "f'{x}'"],
    [PY, "A__B = Shortcut('view', 'logical', 'Warehouse/W/C.D')", "view"],
    [PY, "A__B = Shortcut('table', 'logical')", "A__B"],
    [PY, "AB = Shortcut('table', 'logical', 'Warehouse/W/C.D')", "AB"],
    [PY, "A__B = Shortcut('table', 'logical', 'Warehouse/W/C.D', 'Finance')", "Finance"],
    [PY, "A = Shortcut('schema', 'logical', 'Warehouse/W/C')", "Warehouse/W/C"],
  ])("in %s refuse %j", (path, text, word) => {
    expect(faults(path, text)).toEqual([`invalid_shortcut: ${word}`]);
  });
});

it.each(["Row insert datetime", "row_update_datetime_1"])(
  "refuses a Schema column %s, which a load would fill",
  (name) => {
    const text = `/*\nTable ID: A.B\nSchema:\n  id: int\n  ${name}: timestamp\n*/\nselect 1`;
    expect(readDocument("Warehouse/W/A.B.sql", text, duckdb).problems).toMatchObject([{ code: "managed_column" }]);
  },
);
