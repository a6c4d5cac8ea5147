// The kinds of value that headers and configuration share.

import { Fault, type FileReading } from "../../common/file-reading";
import type { Remedy, Span } from "../../common/problem";
import { didYouMean, grouped } from "../../common/wording";
import { distinctEntries, type KeyTable, type Mapping, readKeys, type ValueType } from "./keys";
import { isBlank, type YamlNode, type YamlText } from "./node";

export function invalidValue(span: Span, message: string, remedy?: Remedy): Fault {
  return new Fault(span, "invalid_value", message, remedy);
}

/** Any scalar, even an empty one. */
export function scalar(node: YamlNode, key: string): YamlText {
  if (node.kind === "text") return node;
  throw invalidValue(node, `${key} takes text, not a ${node.kind === "list" ? "list" : "mapping"}.`, {
    help: "If it is meant as text, put it in quotes.",
  });
}

/** Text exactly as written, which may be spaces alone: a delimiter, or a password. */
export const verbatim: ValueType<string> = {
  read(node, key) {
    if (isBlank(node)) throw invalidValue(node, `${key} needs a value.`);
    return scalar(node, key).text;
  },
};

export const text: ValueType<string> = {
  read(node, key) {
    const trimmed = scalar(node, key).text.trim();
    if (trimmed === "") throw invalidValue(node, `${key} needs a value.`);
    return trimmed;
  },
};

/** As in YAML 1.1. A key with no value is false. */
export const boolean: ValueType<boolean> = {
  choices: ["true", "false"],
  read(node, key) {
    const written = scalar(node, key).text;
    if (/^(true|yes|on)$/i.test(written)) return true;
    if (/^(false|no|off|null|~|)$/i.test(written)) return false;
    throw invalidValue(node, `${key} is true or false.`, didYouMean(written, ["true", "false"]));
  },
};

export function integer(least: number, most = Number.MAX_SAFE_INTEGER): ValueType<number> {
  return {
    read(node, key) {
      const digits = scalar(node, key).text.replaceAll("_", "");
      const value = /^[-+]?\d+$/.test(digits) ? Number(digits) : Number.NaN;
      if (value >= least && value <= most) return value;
      const range = most === Number.MAX_SAFE_INTEGER ? `of ${least} or more` : `from ${least} to ${grouped(most)}`;
      throw invalidValue(node, `${key} takes a whole number ${range}, in digits alone.`);
    },
  };
}

export function oneOf<const Choice extends string>(...choices: readonly Choice[]): ValueType<Choice> {
  return {
    choices,
    read(node, key) {
      const written = scalar(node, key).text;
      const choice = choices.find((each) => each === written);
      if (choice !== undefined) return choice;
      const options = choices.map((each) => (/\w/.test(each) ? each : `"${each}"`)).join(", ");
      throw invalidValue(node, `${key} must be one of: ${options}.`, didYouMean(written, choices));
    },
  };
}

/** Text of a given form. `form` completes the sentence "It takes …". */
export function matching(pattern: RegExp, form: string): ValueType<string> {
  return {
    read(node, key, file) {
      const written = text.read(node, key, file);
      if (!pattern.test(written)) throw invalidValue(node, `${key} takes ${form}.`);
      return written;
    },
  };
}

export function listOf<T>(each: ValueType<T>, { mayBeEmpty = false } = {}): ValueType<T[]> {
  return {
    each,
    block: "list",
    read(node, key, file) {
      if (node.kind !== "list") {
        const items = node.kind === "text" && node.plain ? node.text : "";
        const remedy = items ? { help: `Write [${items}].`, suggestion: `[${items}]` } : {};
        throw invalidValue(node, `${key} takes a list.`, remedy);
      }
      if (node.items.length === 0 && !mayBeEmpty) throw invalidValue(node, `${key} needs at least one entry.`);
      return node.items.map((item) => each.read(item, key, file));
    },
  };
}

/** A list, or one value that stands for a list of one. */
export function oneOrMore<T>(each: ValueType<T>, options?: { mayBeEmpty: boolean }): ValueType<T[]> {
  const list = listOf(each, options);
  return {
    each,
    read: (node, key, file) => (node.kind === "list" ? list.read(node, key, file) : [each.read(node, key, file)]),
  };
}

export interface Named<T> {
  readonly name: YamlText;
  readonly value: T;
}

/** A mapping whose keys the author chooses. An entry at fault is reported and left out. */
export function mapOf<T>(each: ValueType<T>): ValueType<Named<T>[]> {
  return {
    each,
    block: "map",
    read: (node, key, file) =>
      distinctEntries(node, key, file).flatMap(({ key: name, value: written }) => {
        const placed = isBlank(written) ? { ...written, start: name.start, end: name.end } : written;
        const value = file.attempt(() => each.read(placed, name.text, file));
        return value === undefined ? [] : [{ name, value }];
      }),
  };
}

export function mappingOf<Table extends KeyTable>(table: Table): ValueType<Mapping<Table>> {
  return { keys: () => table, block: "map", read: (node, key, file) => readKeys(node, table, key, file) };
}

/** Builds on what another type has read. `refine` throws a `Fault` to refuse it. */
export function refined<T, Result>(
  type: ValueType<T>,
  refine: (value: T, node: YamlNode, key: string, file: FileReading) => Result,
): ValueType<Result> {
  return { ...type, read: (node, key, file) => refine(type.read(node, key, file), node, key, file) };
}

export function recordOf<T>(entries: readonly Named<T>[] = []): Record<string, T> {
  return Object.fromEntries(entries.map(({ name, value }) => [name.text, value]));
}
