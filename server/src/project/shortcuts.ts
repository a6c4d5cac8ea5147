// `shortcuts.yml` and `shortcuts.py`: other items' objects, under names of this item.

import { Fault, type FileReading } from "../common/file-reading";
import type { Span } from "../common/problem";
import { didYouMean } from "../common/wording";
import type { ShortcutDefinition } from "../estate/definition";
import { type ItemKey, itemId, type ObjectKey, parseItemId } from "../estate/identity";
import type { Declaration } from "./document";
import { type Spanned, spanned } from "./header-values";
import { meaningOfShortcut } from "./meaning";
import { isValidName, keyIn, parseIdentity, parseObjectName, schemaFault } from "./names";
import { codeOf, type LogicalLine, logicalLines, spanOfTokens, splitAtCommas } from "./python/lines";
import { key, readKeys } from "./yaml/keys";
import { parseYaml } from "./yaml/parse";
import { mapOf, text } from "./yaml/values";

export const SHORTCUT_KEYS = {
  logical: key(mapOf(spanned(text)), "Each name in this item, with the object of another item that it stands for."),
  physical: key(mapOf(spanned(text)), "Each name in this item, with the table of a Fabric item that it stands for."),
};

type Kinds = Pick<ShortcutDefinition, "shortcutType" | "targetType">;

const invalid = (span: Span, message: string, help?: string): Fault =>
  new Fault(span, "invalid_shortcut", message, help === undefined ? {} : { help });

export function readYamlShortcuts(file: FileReading, item: ItemKey): Declaration[] {
  const { values } = readKeys(parseYaml(file.text), SHORTCUT_KEYS, "shortcuts.yml", file);
  // Weaver gives a Lakehouse only `shortcuts.py`. Its `shortcuts.yml` entries also become Table or Folder shortcuts.
  const shortcutTypeOf = ({ area }: ObjectKey): Kinds["shortcutType"] =>
    area === "Files" ? "Folder" : area === "Tables" ? "Table" : "View";
  return (["Logical", "Physical"] as const).flatMap((targetType) =>
    (values[targetType === "Logical" ? "logical" : "physical"] ?? []).flatMap(
      ({ name, value }) =>
        file.attempt(() => {
          const destination = parseIdentity(name.text, item);
          const isOwn = destination && itemId(destination) === itemId(item);
          if (!isOwn || (destination.area === "Files" && item.itemType === "Warehouse")) {
            throw invalid(
              name,
              `${name.text} is not a name in ${itemId(item)}.`,
              `Write ${itemId(item)}/Schema.Object.`,
            );
          }
          const kinds = { shortcutType: shortcutTypeOf(destination), targetType };
          return declare({ ...name, value: destination }, kinds, value, null, file);
        }) ?? [],
    ),
  );
}

export function readPythonShortcuts(file: FileReading, item: ItemKey): Declaration[] {
  if (item.itemType !== "Lakehouse") throw invalid(file.firstLine, "A Warehouse's shortcuts go in shortcuts.yml.");
  return [...logicalLines(file.text)]
    .filter(({ tokens }) => !["import", "from"].includes(codeOf(tokens[0])) && tokens.some(codeOf))
    .flatMap((line) => file.attempt(() => readAssignment(line, item, file)) ?? []);
}

const PARAMETERS = ["shortcut_type", "target_type", "target", "workspace"];
const SHORTCUT_TYPES = { table: "Table", folder: "Folder", schema: "Schema" } as const;
const TARGET_TYPES = { logical: "Logical", physical: "Physical" } as const;

function readAssignment(line: LogicalLine, item: ItemKey, file: FileReading): Declaration {
  const [name] = line.tokens;
  const opening = line.tokens.findIndex((token) => codeOf(token) === "(");
  const callee = line.tokens.slice(1, opening).map(codeOf).join("");
  if (name?.kind !== "word" || !/^=(\w+\.)?Shortcut$/.test(callee) || codeOf(line.tokens.at(-1)) !== ")") {
    throw invalid(
      line,
      "shortcuts.py holds only imports and lines of the form Name = Shortcut(…).",
      "It is never run.",
    );
  }
  const given = new Map<string, Spanned<string> | null>();
  splitAtCommas(line.tokens.slice(opening + 1, -1)).forEach((argument, index) => {
    const isNamed = codeOf(argument[1]) === "=";
    const parameter = (isNamed ? argument[0]?.text : PARAMETERS[index]) ?? "";
    const literal = isNamed ? argument.slice(2) : argument;
    const span = spanOfTokens(argument);
    if (!PARAMETERS.includes(parameter) || given.has(parameter)) {
      throw invalid(span, `Shortcut takes ${PARAMETERS.join(", ")}, each once.`);
    }
    const isNone = literal.length === 1 && codeOf(literal[0]) === "None";
    const isComputed = literal.some(
      (token) => codeOf(token) || /f/i.test(file.text.slice(token.start, token.textStart)),
    );
    if (!isNone && (literal.length === 0 || isComputed)) throw invalid(span, `${parameter} must be a plain string.`);
    const inside = { start: literal[0]?.textStart ?? span.start, end: (literal.at(-1)?.end ?? span.end) - 1 };
    given.set(parameter, isNone ? null : { value: literal.map((token) => token.text).join(""), ...inside });
  });

  const needed = (parameter: string): Spanned<string> => {
    const argument = given.get(parameter);
    if (!argument) throw invalid(name, `The shortcut ${name.text} needs a ${parameter}.`);
    return argument;
  };
  const chosen = <T>(parameter: string, choices: Readonly<Record<string, T>>): T => {
    const argument = needed(parameter);
    const [, choice] = Object.entries(choices).find(([each]) => each === argument.value) ?? [];
    if (choice !== undefined) return choice;
    const names = Object.keys(choices);
    const message = `${parameter} must be one of: ${names.join(", ")}.`;
    throw new Fault(argument, "invalid_shortcut", message, didYouMean(argument.value, names));
  };
  const kinds = {
    shortcutType: chosen("shortcut_type", SHORTCUT_TYPES),
    targetType: chosen("target_type", TARGET_TYPES),
  };
  const workspace = given.get("workspace");
  if (workspace && kinds.targetType === "Logical") throw invalid(workspace, "Only a physical target has a workspace.");
  const objectName =
    kinds.shortcutType === "Schema" ? { schema: name.text, object: name.text } : parseObjectName(name.text, "__");
  if (!objectName) throw invalid(name, `A shortcut to a table or a folder is called Schema__Object.`);
  const destination = keyIn(item, kinds.shortcutType === "Folder" ? "Files" : "Tables", objectName);
  return declare({ ...name, value: destination }, kinds, needed("target"), workspace?.value ?? null, file);
}

function declare(
  destination: Spanned<ObjectKey>,
  kinds: Kinds,
  written: Spanned<string>,
  workspace: string | null,
  file: FileReading,
): Declaration {
  const reserved = schemaFault(destination.value.schema);
  if (reserved) throw invalid(destination, reserved);
  const target = readTarget(written, kinds);
  if (kinds.targetType === "Logical" && itemId(target) === itemId(destination.value)) {
    throw invalid(written, "A shortcut leads to another item.", "Within an item, use the object's own name.");
  }
  const definition: ShortcutDefinition = { kind: "shortcut", key: destination.value, ...kinds, target, workspace };
  return {
    definition,
    meaning: meaningOfShortcut(definition),
    references: [],
    description: null,
    columnNotes: {},
    mentions: [],
    place: file.place(destination),
    headerPlaces: { target: file.place(written) },
  };
}

function readTarget(written: Spanned<string>, { shortcutType, targetType }: Kinds): ObjectKey {
  const [type, itemName, ...path] = written.value.split("/");
  const item = parseItemId(`${type}/${itemName ?? ""}`);
  if (shortcutType === "Schema") {
    if (targetType === "Logical") throw invalid(written, "A schema shortcut takes a physical target.");
    const [schema = "", ...rest] = path[0] === "Tables" && path.length === 2 ? path.slice(1) : path;
    if (item && isValidName(schema) && rest.length === 0) return keyIn(item, "Tables", { schema, object: "" });
    throw invalid(written, "This target must have the form Lakehouse/Item/Schema.");
  }
  if (shortcutType === "Folder" && targetType === "Physical") {
    const [area, schema, ...rest] = path;
    if (item?.itemType === "Lakehouse" && area === "Files" && schema && !path.includes("..")) {
      return keyIn(item, "Files", { schema, object: rest.join("/") });
    }
    throw invalid(written, "This target must have the form Lakehouse/Item/Files/path.");
  }
  const target = parseIdentity(written.value);
  if (target && (target.area === "Files") === (shortcutType === "Folder")) return target;
  const forms =
    shortcutType === "Folder"
      ? "Lakehouse/Item/Files/Schema.Object"
      : "Warehouse/Item/Schema.Object or Lakehouse/Item/Tables/Schema.Object";
  throw invalid(written, `This target must have the form ${forms}.`);
}
