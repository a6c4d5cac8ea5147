// Most headers are nothing but `Key: plain text` lines. Reading those directly is many times faster than the YAML
// library, which decides the speed of a first build. A property test holds the two to the same answer.
import { plainText, type YamlEntry, type YamlMap } from "./node";

const LINE = /( *)(?:(\w(?:[\w ./-]{0,200}\w)?):(?: +([\w$]\P{Cc}*))?)?(?:\r?\n|$)/uy;
const NOT_PLAIN = /: |:$| #|\s$/;

/** A mapping of one-line plain scalars, or undefined for any other YAML. */
export function parseSimpleYaml(text: string, offset: number): YamlMap | undefined {
  const entries: YamlEntry[] = [];
  let margin: string | undefined;
  for (let at = 0; at < text.length; at = LINE.lastIndex) {
    LINE.lastIndex = at;
    const line = LINE.exec(text);
    if (!line) return undefined;
    const [, indent = "", key, value] = line;
    if (key === undefined) continue;
    margin ??= indent;
    if (indent !== margin || value === undefined || NOT_PLAIN.test(value)) return undefined;
    const keyStart = at + indent.length;
    entries.push({
      key: plainText(key, offset + keyStart),
      value: plainText(value, offset + text.indexOf(value, keyStart + key.length)),
    });
  }
  const [first, last] = [entries[0], entries.at(-1)];
  return first && last && { kind: "map", entries, start: first.key.start, end: last.value.end };
}
