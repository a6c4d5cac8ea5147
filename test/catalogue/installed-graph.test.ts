import { describe, expect, it } from "vitest";
import type { CatalogueRows } from "../../server/src/catalogue/weaver/catalogue-rows";
import { installedGraph } from "../../server/src/catalogue/weaver/installed-graph";
import { objectAt } from "../../server/src/estate/estate";
import { catalogueOf, type EstateSketch, NOW } from "../support/catalogue";

const READER = "Lakehouse/Gold/Tables/Core.Reader";

const SURROUNDINGS: EstateSketch = {
  "Lakehouse/Gold/Tables/Raw.Both": {},
  "Lakehouse/Gold/Files/Raw.Both": {},
  "Lakehouse/Gold/Files/Raw.Drop": {},
  "Lakehouse/Gold/Tables/Raw.Odd__Name": {},
  "Lakehouse/Gold/Tables/Tables.Raw__Both": {},
  "Lakehouse/Gold/Tables/Link.Flight": { shortcut: "Warehouse/Ops/Flight.Leg" },
  "Lakehouse/Gold/Tables/Link.Gone": { shortcut: "Warehouse/Ops/Flight.Gone" },
  "Lakehouse/Gold/Tables/Link.Far": { shortcut: "physical" },
  "Lakehouse/Gold/Tables/Link.Unlisted": { shortcut: "physical", incomplete: true },
  "Warehouse/Ops/Flight.Leg": {},
};

/** What one reference of the reader comes to, given the stored schema and object that its build recorded. */
function resolved(reference: string, recorded?: [string, string]) {
  const rows = catalogueOf({ ...SURROUNDINGS, [READER]: [reference] });
  const [referencedSchemaName, referencedObjectName] = recorded ?? ["", ""];
  const referenced = {
    referencedItemType: "Lakehouse",
    referencedItemName: "Gold",
    referencedSchemaName,
    referencedObjectName,
  };
  const graph = installedGraph({
    ...rows,
    dependencies: rows.dependencies.map((row) => ({ ...row, ...(recorded && referenced) })),
  });
  const { upstream = [], external = [], unresolved = [] } = graph.byId.get(READER) ?? {};
  return [
    ...upstream.map((index) => objectAt(graph, index).id),
    ...external.map(() => "external"),
    ...unresolved.map(({ message }) => message.replace(READER, "It")),
  ].join();
}

describe("a stored reference", () => {
  it.each([
    ["Raw.Both", "Lakehouse/Gold/Tables/Raw.Both"],
    ["Raw.Drop", "Lakehouse/Gold/Files/Raw.Drop"],
    ["Raw.Odd__Name", "Lakehouse/Gold/Tables/Raw.Odd__Name"],
    ["Files.Raw__Both", "Lakehouse/Gold/Files/Raw.Both"],
    ["Tables.Raw__Odd__Name", "Lakehouse/Gold/Tables/Raw.Odd__Name"],
    [".Raw__Both", "Lakehouse/Gold/Tables/Raw.Both"],
    ["..Files.Raw__Drop", "Lakehouse/Gold/Files/Raw.Drop"],
    ["Link.Flight", "Warehouse/Ops/Flight.Leg"],
    ["shortcuts.Link__Flight", "Warehouse/Ops/Flight.Leg"],
    ["shortcuts.Link__Far", "Lakehouse/Gold/Tables/Link.Far"],
    ["shortcuts.Link__Unlisted", "external"],
    ["Other.dbo.Thing", "external"],
    ["lib.date__helpers", ""],
    ["...Raw__Both", ""],
    ["raw.both", "It reads raw.both, which is not installed in Lakehouse/Gold."],
    ["Link.Gone", "It reads Link.Gone, a shortcut to Warehouse/Ops/Flight.Gone, which is not installed."],
    ["Core.Reader", "It reads Core.Reader, which is itself."],
    ["Alone", "It reads Alone, which is not of the form Schema.Object."],
    ["Raw__Both", "It reads Raw__Both, an import from neither Tables nor Files."],
  ])("%s comes to '%s'", (reference, expected) => expect(resolved(reference)).toBe(expected));

  it("that reads two ways follows what the build recorded", () => {
    expect(resolved("Tables.Raw__Both", ["Tables/Raw", "Both"])).toBe("Lakehouse/Gold/Tables/Raw.Both");
    expect(resolved("Tables.Raw__Both", ["Tables/Tables", "Raw__Both"])).toBe("Lakehouse/Gold/Tables/Tables.Raw__Both");
    expect(resolved("Link.Flight", ["Tables/Link", "Flight"])).toBe("Warehouse/Ops/Flight.Leg");
    expect(resolved("Raw.Both", ["Files/Raw", "Drop"])).toContain("no longer names Lakehouse/Gold/Files/Raw.Drop");
  });
});

it("loads only Data objects whose artefact is installed and that are not mirrored now", () => {
  const rows = catalogueOf({
    "Lakehouse/Gold/Files/Raw.Drop": {},
    "Lakehouse/Gold/Tables/Raw.Table": {},
    "SemanticModel/Sales": {},
    "SemanticModel/Unbuilt": { incomplete: true },
    "Warehouse/Ops/Raw.Once mirrored": { mirrored: true },
    "Warehouse/Ops/Raw.Mirrored": { mirrored: true },
    "Warehouse/Ops/Raw.Shortcut": { shortcut: "physical" },
    "Warehouse/Ops/Raw.Structure": { incomplete: true },
    "Warehouse/Ops/Raw.View": { view: true },
  });
  const mirrors = rows.mirrors.map((row, at) => (at === 0 ? { ...row, deletedAt: NOW } : row));
  const { objects } = installedGraph({ ...rows, mirrors });
  expect(objects.flatMap(({ id, loadKind }) => (loadKind ? [`${id} ${loadKind}`] : []))).toEqual([
    "Lakehouse/Gold/Files/Raw.Drop folder",
    "Lakehouse/Gold/Tables/Raw.Table table",
    "SemanticModel/Sales model",
    "Warehouse/Ops/Raw.Once mirrored table",
  ]);
});

describe("a catalogue that cannot be trusted is refused", () => {
  const sound = catalogueOf({ "Warehouse/Ops/Raw.A": {} });
  const altered = (table: "registry" | "installations", change: object, keepOriginal = false): CatalogueRows => ({
    ...sound,
    [table]: [...(keepOriginal ? sound[table] : []), { ...sound[table][0], ...change }],
  });

  it.each([
    [altered("registry", { objectType: "Stream" }), "gives Warehouse/Ops/Raw.A the unknown type 'Stream'"],
    [altered("registry", { objectRole: "Sink" }), "gives Warehouse/Ops/Raw.A the unknown role 'Sink'"],
    [altered("registry", { signature: null }), "has no signature for Warehouse/Ops/Raw.A"],
    [altered("registry", { objectType: "View" }, true), "has conflicting rows for Warehouse/Ops/Raw.A"],
    [altered("registry", { itemName: "Lost" }), "holds Warehouse/Lost/Raw.A, but no installation of its item"],
    [altered("installations", { targetName: "" }), "names no target for Warehouse/Ops"],
    [altered("installations", { targetName: "Other" }, true), "names two targets for Warehouse/Ops"],
    [altered("installations", { itemType: "Eventhouse" }), "holds Eventhouse/Ops, an item of unknown type"],
  ])("and the row is named (%#)", (rows, fault) => {
    expect(() => installedGraph(rows)).toThrow(`The catalogue ${fault}.`);
  });

  it("but not for a row that is only repeated, as keys are not enforced", () => {
    expect(installedGraph(altered("registry", {}, true)).objects).toHaveLength(1);
  });
});
