import fc from "fast-check";
import { EVERYTHING, type LoadRequest } from "../../server/src/plan/request";
import { hoursAgo, type ObjectSketch } from "../support/catalogue";

export interface RandomCase {
  sketch: Record<string, ObjectSketch>;
  targets: Record<string, string>;
  /** What each object reads, by logical ID, known from how the estate was made and not from its rows. */
  parents: Map<string, string[]>;
  requests: LoadRequest[];
}

const ITEMS = ["Lakehouse/Land", "Lakehouse/gold", "Warehouse/Ops", "Warehouse/Mart"];
const MODELS = ["SemanticModel/Sales", "SemanticModel/Fleet"];
const SCHEMAS = ["Raw", "core", "Été", "Two words"];
const RESULTS = ["Pending", "Skipped", "Rejected", "Failed", "Error", "Blocked"] as const;

export const itemOf = (id: string) => id.split("/", 2).join("/");
const nameOf = (id: string) => id.slice(id.lastIndexOf("/") + 1);

/** Draws from fast-check's numbers. Zero gives the plainest choice, so a failure shrinks to a small estate. */
class Dice {
  private next = 0;
  constructor(private readonly numbers: number[]) {}
  below = (limit: number) => (this.numbers[this.next++ % this.numbers.length] ?? 0) % limit;
  percent = (chance: number) => this.below(100) >= 100 - chance;
  pick = <T>(choices: readonly T[]) => choices[this.below(choices.length)] as T;
  times = <T>(most: number, make: () => T) => Array.from({ length: this.below(most + 1) }, make);
}

function loadState(dice: Dice, position: number): ObjectSketch {
  if (dice.percent(5)) return {};
  // Most estates were loaded upstream first, or nothing would be green.
  const loaded = dice.percent(15) ? dice.pick([1, 12, 24, 30]) : 20 - position / 2;
  if (dice.percent(2)) return { result: dice.pick(RESULTS) };
  return {
    loaded,
    started: loaded + dice.pick([0, 0, 1]),
    result: dice.percent(12) ? dice.pick(RESULTS) : "Succeeded",
  };
}

function drawEstate(dice: Dice, size: number, flaws: Flaws): Omit<RandomCase, "requests"> {
  const sketch: RandomCase["sketch"] = {};
  const parents: RandomCase["parents"] = new Map();
  const add = (id: string, object: ObjectSketch, reads: string[]) => {
    sketch[id] = object;
    parents.set(id, reads);
  };
  const isFlawed = flaws.faults && dice.percent(15);
  const isMirror = dice.percent(15);
  const items = ITEMS.slice(dice.pick([0, 0, 0, 1, 2]));
  const ids = Array.from({ length: size }, (_, at) => {
    const item = dice.pick(items);
    const area = item.startsWith("Lakehouse") ? (dice.percent(20) ? "Files/" : "Tables/") : "";
    return `${item}/${area}${dice.pick(SCHEMAS)}.T${at}`;
  });

  /** Declares a shortcut in an item, and gives the name by which that item reads it. */
  const shortcutTo = (source: string, item: string) => {
    const name = `Link.S${parents.size}`;
    const area = item.startsWith("Lakehouse") ? (source.includes("/Files/") ? "Files/" : "Tables/") : "";
    const id = `${item}/${area}${name}`;
    add(id, { shortcut: source, incomplete: area !== "Files/" && dice.percent(5) }, [source]);
    return id;
  };
  const read = (wanted: string, reader: string): [reference: string, parent: string] => {
    const item = itemOf(reader);
    const imports = item.startsWith("Lakehouse") && dice.percent(50);
    const asModule = (id: string) => nameOf(id).replace(".", "__");
    if (itemOf(wanted) === item) {
      const module = `${dice.pick(["", ".."])}${wanted.split("/")[2]}.${asModule(wanted)}`;
      return [imports ? module : nameOf(wanted), wanted];
    }
    let source = wanted;
    const relay = dice.pick(items);
    if (dice.percent(15) && relay !== item && relay !== itemOf(wanted)) {
      source = shortcutTo(wanted, relay);
      sketch[source] = { shortcut: wanted };
    }
    const shortcut = shortcutTo(source, item);
    if (imports) return [`shortcuts.${asModule(shortcut)}`, source];
    return [nameOf(shortcut), shortcut.includes("/Files/") ? shortcut : source];
  };

  for (const [at, id] of ids.entries()) {
    const readable = ids.filter((other, before) => before < at || (flaws.cycles && other !== id && dice.percent(3)));
    const reads = readable.length > 0 ? dice.times(3, () => read(dice.pick(readable), id)) : [];
    // Weaver 0.10 cannot read a catalogue in which a Warehouse object reads a missing table.
    const missing = id.startsWith("Lakehouse") ? "Raw.Gone" : "Tables.Raw__Gone";
    const extras = [
      ...(dice.percent(6) ? ["Other.dbo.Thing"] : []),
      ...(dice.percent(6) && id.startsWith("Lakehouse") ? ["lib.dates__util"] : []),
      ...(isFlawed && dice.percent(10) ? [dice.pick([missing, "Alone", "shortcuts.No__Such", nameOf(id)])] : []),
    ];
    if (dice.percent(5)) {
      add(`${itemOf(id)}/${id.startsWith("Lakehouse") ? "Tables/" : ""}Link.Far${at}`, { shortcut: "physical" }, []);
      extras.push(`Link.Far${at}`);
    }
    const object = {
      reads: [...reads.map(([reference]) => reference), ...extras],
      view: !id.includes("/Files/") && dice.percent(25),
      incomplete: dice.percent(5),
      static: dice.percent(8),
      mirrored: isMirror && dice.percent(20),
      ...loadState(dice, at),
    };
    add(
      id,
      object,
      reads.map(([, parent]) => parent),
    );
  }
  const relations = ids.filter((id) => !id.includes("/Files/"));
  for (const model of MODELS.filter(() => dice.percent(40))) {
    const reads = relations.length > 0 ? dice.times(3, () => dice.pick(relations)) : [];
    const how = { mode: dice.pick(["import", "directLake"]), access: dice.pick(["sql", "sql", null]) };
    add(model, { reads, ...how, incomplete: isFlawed && dice.percent(20), ...loadState(dice, size) }, reads);
  }
  const targets = {
    "Lakehouse/Land": dice.pick(["Land", "zone"]),
    "Warehouse/Ops": dice.pick(["Ops", "Air_WH", "Mart"]),
  };
  if (isFlawed) {
    // A Table beside a Folder of its name, and an object at another item's address.
    const folder = ids.find((id) => id.includes("/Files/"));
    if (folder) add(folder.replace("/Files/", "/Tables/"), {}, []);
    const table = ids.find((id) => id.startsWith("Warehouse/Ops"));
    if (table) add(`Warehouse/Mart/${nameOf(table).toUpperCase()}`, {}, []);
  }
  return { sketch, targets, parents };
}

function drawRequest(dice: Dice, ids: string[], flaws: Flaws): LoadRequest {
  const items = dice.percent(35) ? [...new Set(ids.map(itemOf))].filter(() => dice.percent(70)).reverse() : [];
  const within = ids.filter((id) => !id.includes("Link.") && (items.length === 0 || items.includes(itemOf(id))));
  const pattern = () => {
    const exact = nameOf(dice.pick(within) ?? "Nothing").replace(".", "[.]");
    return dice.pick([
      exact,
      exact.toUpperCase(),
      `(Tables/|Files/)?${exact}`,
      String.raw`.*\.T\d*[${dice.below(5)}5-7]`,
      ".*",
      "raw.*|sales",
    ]);
  };
  const stale = dice.percent(40);
  return {
    ...EVERYTHING,
    items: flaws.faults && dice.percent(2) ? [...items, "Warehouse/ops"] : items,
    names: dice.percent(55) ? [pattern(), ...dice.times(1, pattern)] : [],
    ancestors: dice.percent(35),
    descendants: dice.percent(35),
    stale,
    asOf: stale && dice.percent(50) ? { instant: hoursAgo(dice.pick([12, 18, 48])) } : undefined,
    reload: flaws.faults && dice.percent(stale ? 2 : 10),
  };
}

interface Flaws {
  /** Unresolved references, ambiguous names and addresses, unbuilt models and mistaken requests. */
  faults: boolean;
  cycles: boolean;
}

export function randomCases(flaws: Flaws): fc.Arbitrary<RandomCase> {
  const numbers = fc.array(fc.noBias(fc.nat(2 ** 20)), { minLength: 701, maxLength: 701 });
  return fc.tuple(fc.noBias(fc.integer({ min: 1, max: 24 })), numbers).map(([size, drawn]) => {
    const dice = new Dice(drawn);
    const estate = drawEstate(dice, size, flaws);
    const requests = Array.from({ length: 6 }, () => drawRequest(dice, Object.keys(estate.sketch), flaws));
    return { ...estate, requests: [EVERYTHING, ...requests] };
  });
}
