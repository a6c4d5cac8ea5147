// YAML nodes with spans. A scalar stays text until its key's type reads it, so a column called `no` or `007` survives.
import type { Span } from "../../common/problem";

export interface YamlText extends Span {
  readonly kind: "text";
  readonly text: string;
  /** Written without quotes and not as a block. */
  readonly plain: boolean;
}

export interface YamlList extends Span {
  readonly kind: "list";
  readonly items: readonly YamlNode[];
}

export interface YamlEntry {
  readonly key: YamlText;
  /** Empty plain text where the key has no value. */
  readonly value: YamlNode;
}

export interface YamlMap extends Span {
  readonly kind: "map";
  readonly entries: readonly YamlEntry[];
}

export type YamlNode = YamlText | YamlList | YamlMap;

export function plainText(text: string, start: number): YamlText {
  return { kind: "text", text, plain: true, start, end: start + text.length };
}

export function isBlank(node: YamlNode): boolean {
  return node.kind === "text" && node.plain && node.text === "";
}

export function entryOf(node: YamlNode, key: string): YamlEntry | undefined {
  return node.kind === "map" ? node.entries.find((entry) => entry.key.text === key) : undefined;
}

/** The span of `text.slice(from, to)` in the file, or the whole scalar's if quoting or folding shifted its text. */
export function spanWithin(node: YamlText, from: number, to: number): Span {
  const verbatim = node.plain && node.end - node.start === node.text.length;
  return verbatim ? { start: node.start + from, end: node.start + to } : node;
}
