import { expect, it } from "vitest";
import { recordedNode, restoredNode } from "../../server/src/catalogue/recorded-node";
import { STORED_DOCUMENT } from "../../server/src/catalogue/stored/document";
import { STORED_PLAN } from "../../server/src/catalogue/stored/execution";
import { STORED_NODE } from "../../server/src/catalogue/stored/step";
import { wordsOfArguments } from "../../server/src/command/command";
import { parseCommand } from "../../server/src/command/parse";
import { duckdb } from "../../server/src/engines/duckdb/definition";
import { planLoad } from "../../server/src/plan/plan-load";
import { EVERYTHING } from "../../server/src/plan/request";
import { readDocument } from "../../server/src/project/read-document";
import { NOW, sketchedEstate } from "../support/catalogue";

const roundTrip = (json, value) => json.read(json.write(value), "a test");

it("brings back every kind of node as it was planned", () => {
  const estate = sketchedEstate(
    {
      "Lakehouse/Landing/Files/Raw.Drop": [],
      "Lakehouse/Landing/Tables/Raw.Flight": [],
      "Warehouse/Ops/Landed.Flight": { shortcut: "Lakehouse/Landing/Tables/Raw.Flight" },
      "Warehouse/Ops/Mart.Delay": ["Landed.Flight"],
      "Lakehouse/Gold/Tables/Mart.Delay": { shortcut: "Warehouse/Ops/Mart.Delay" },
      "Lakehouse/Gold/Tables/Mart.Score": ["Mart.Delay"],
      "SemanticModel/Sales": [],
    },
    "weaver",
  );
  const { nodes } = planLoad(EVERYTHING, estate, NOW).plan;
  const texts = nodes.map((node) => STORED_NODE.write(recordedNode(node)));
  expect([...new Set(texts.map((text) => JSON.parse(text).kind))].sort()).toEqual([
    "endpoint_refresh",
    "onelake_publication",
    "python_folder",
    "python_table",
    "semantic_refresh",
    "warehouse_procedure",
  ]);
  expect(texts.map((text) => restoredNode(STORED_NODE.read(text, "a test"), estate))).toEqual(nodes);
});

// A field that the schema lacked would be dropped, and a resume would then run something else.
it("keeps every option of a request", () => {
  const lines = [
    "Warehouse/A --name a --ancestors --descendants --stale --as-of 2h --concurrency 2 --continue-on-error --abort-on a",
    "--name a --ordered --reload --fault-tolerant --ignore-stability-threshold --start-cursor 1 --end-cursor 2 --step a",
    "--stale --as-of 2026-01-01T00:00:00Z",
    "--follow --max-duration 1m --resnapshot",
  ];
  for (const line of lines) {
    const { command, problems } = parseCommand(wordsOfArguments(["load", ...line.split(" ")]));
    expect(problems).toEqual([]);
    const plan = { request: command.request, items: [], messages: [] };
    expect(roundTrip(STORED_PLAN, plan)).toEqual(plan);
  }
});

it("keeps a column note or an HTTP header of any name", () => {
  const text =
    "Table ID: S.T\nColumn notes:\n  __proto__: A note.\nSource:\n  http: https://a\n  headers:\n    __proto__: b\n";
  const document = readDocument("Warehouse/Main/S.T.yml", text, duckdb);
  // Enough for the schema to be compiled.
  for (let reads = 0; reads < 250; reads++) {
    const [{ columnNotes, definition }] = roundTrip(STORED_DOCUMENT, document).declarations;
    expect(Object.entries(columnNotes)).toEqual([["__proto__", "A note."]]);
    expect(Object.entries(definition.body.source.headers)).toEqual([["__proto__", "b"]]);
  }
});
