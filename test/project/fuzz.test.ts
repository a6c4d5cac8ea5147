import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { readConfiguration } from "../../server/src/configuration/configuration";
import { ENGINES } from "../../server/src/engines";
import { fabric } from "../../server/src/engines/fabric/definition";
import { statementsOf } from "../../server/src/estate/definition";
import { linkProject } from "../../server/src/project/link";
import { readDocument } from "../../server/src/project/read-document";
import { DUCKDB_SYNTAX } from "../../server/src/sql/duckdb";
import { SPARK_SYNTAX } from "../../server/src/sql/spark";
import { tokenize } from "../../server/src/sql/tokens";
import { TSQL_SYNTAX } from "../../server/src/sql/tsql";
import { python, sql } from "./support";

const MARKS = [
  ..."'\"`[](){},.;:#$@\\*&!|-\n\t \0é\uD83D\uFEFF",
  ..."''' \"\"\" /* */ -- $$ $a$ e' N' 1. .5 A.B __ *a &a ---".split(" "),
  ..."select from join with as insert into update set if else begin end try case go table import class def"
    .split(" ")
    .map((word) => ` ${word} `),
  ...["\r\n", "\n  ", "\n  - ", ": ", "\nSchema:", "\nSource:", "\nPrimary key: ", "\n__proto__: "],
];
const noise = fc.array(fc.constantFrom(...MARKS), { maxLength: 6 }).map((marks) => marks.join(""));

/** The text with a few stretches cut out or replaced, as while it is being typed. */
const edited = (text) =>
  fc
    .array(fc.tuple(fc.nat(text.length), fc.nat(12), noise), { minLength: 1, maxLength: 4 })
    .map((edits) => edits.reduce((now, [at, cut, put]) => now.slice(0, at) + put + now.slice(at + cut), text));

const HEADER = `Table ID: A.B
Description: $A.B[id]
Schema:
  id: int
Primary key: id
Foreign keys:
  - id: A.B[id]
Column notes: { id: "A note" }`;
const BODY = "declare @x int if 1 = 1 begin set @x = 2 end;\nwith a as (select 'x' from A.C) select * from a, A.D d";
const SAMPLES = {
  "Warehouse/W/A.B.sql": sql(HEADER, BODY),
  "Lakehouse/L/Tables/A.B.sql": `/* View ID: A.B\n   Static: true */ ${BODY}`,
  "Lakehouse/L/Tables/A.B.yml": `${HEADER}\nSource:\n  files: a.csv\n  after load: { move: done }`,
  "Lakehouse/L/Tables/A__B.py": python(HEADER, "A__B", "from ..Files import (A__C as c)\nfrom shortcuts import A__D"),
  "Lakehouse/L/shortcuts.py": 'A__B = Shortcut("table", "logical", target="Warehouse/W/A.B")',
  "Warehouse/W/shortcuts.yml": "logical:\n  Warehouse/W/A.B: Lakehouse/L/Tables/A.B",
};

function expectPlacesWithin(text, places) {
  const outside = places.filter(({ span }) => !(span.start >= 0 && span.start <= span.end && span.end <= text.length));
  expect(outside).toEqual([]);
}

it.each(Object.entries(SAMPLES))("reads %s however it is mangled, with every span inside the text", (path, sample) => {
  fc.assert(
    fc.property(edited(sample), fc.constantFrom(...ENGINES), (text, engine) => {
      const document = readDocument(path, text, engine);
      const { problems } = linkProject([document], [], engine);
      const named = document.declarations.flatMap((each) => [each, ...each.references, ...each.mentions]);
      expectPlacesWithin(
        text,
        [...problems, ...named].map(({ place }) => place),
      );
      for (const statement of document.declarations.flatMap(({ definition }) => statementsOf(definition))) {
        expectPlacesWithin(statement.text, statement.references);
      }
      if (document.key && document.declarations.length === 0) expect(problems).not.toEqual([]);
    }),
    { numRuns: Number(process.env.HEDDLE_TEST_RUNS ?? 400) },
  );
});

it("reads heddle.yml however it is mangled, and gives an estate or says why not", () => {
  const sample = "default: a\nestates:\n  a:\n    engine: spark\n    livy: x\n    targets: { Warehouse/A: B }\n";
  fc.assert(
    fc.property(edited(sample), (text) => {
      const { defaultEstate, problems } = readConfiguration("/nowhere", text);
      expectPlacesWithin(
        text,
        problems.map(({ place }) => place),
      );
      expect(defaultEstate ?? problems[0]).toBeDefined();
    }),
    { numRuns: Number(process.env.HEDDLE_TEST_RUNS ?? 400) },
  );
});

it("cuts any SQL into ordered tokens, which read the same with comments between them", () => {
  const text = fc.array(noise, { maxLength: 5 }).map((parts) => parts.join(""));
  fc.assert(
    fc.property(text, fc.constantFrom(DUCKDB_SYNTAX, TSQL_SYNTAX, SPARK_SYNTAX), (text, dialect) => {
      const { tokens } = tokenize(text, dialect);
      expect(tokens.filter(({ start, end }, at) => start >= end || start < (tokens[at - 1]?.end ?? 0))).toEqual([]);
      const written = tokens.map(({ start, end }) => text.slice(start, end));
      expect(tokenize(written.join(" /* a /* b */ */ -- c\n"), dialect).tokens.map((token) => token.text)).toEqual(
        written,
      );
    }),
    { numRuns: 1000 },
  );
});

describe("work that grew with the square of the text would never finish", () => {
  const many = (text, times = 60_000) => text.repeat(times);
  it.each([
    ["Warehouse/W/A.B.sql", sql("Table ID: A.B", `select 1 from ${many("A.C,\r\n")} A.C`)],
    ["Warehouse/W/A.B.sql", sql("Table ID: A.B", many("with a as x "))],
    ["Warehouse/W/A.B.sql", sql(`Table ID: A.B\nDescription: ${many("$a.$$ ")}x`)],
    ["Warehouse/W/A.B.sql", sql(`Table ID: A.B\nDescription: $${many("a.")}[`)],
    ["Warehouse/W/A.B.sql", `/* Table ID: A.B${many("\n")}${many(" ")}*/`],
    ["Lakehouse/L/Tables/A__B.py", python("Table ID: A.B", "A__B", `from ${many("a.")}a import ${many("b, ")}`)],
  ])("on a huge %s (%#)", (path, text) => {
    expect(readDocument(path, text, fabric).problems.length).toBeLessThan(3);
  });
});
