import {
  Composer,
  CST,
  type Document,
  isAlias,
  isMap,
  isSeq,
  Lexer,
  type ParsedNode,
  Parser,
  type YAMLError,
} from "yaml";
import { Fault } from "../../common/file-reading";
import { LIMITS } from "../../common/limits";
import type { Span } from "../../common/problem";
import { grouped } from "../../common/wording";
import { plainText, type YamlEntry, type YamlNode } from "./node";

const QUOTE_IT = 'If the text holds ": " or starts with a symbol, put it in quotes.';
const CORE_TAG = /^tag:yaml\.org,2002:(str|int|float|bool|null|map|seq)$/;
const HELP: Partial<Record<YAMLError["code"], string>> = {
  BLOCK_AS_IMPLICIT_KEY: `${QUOTE_IT} Otherwise line this key up with the others.`,
  BAD_INDENT: "Line this up with its neighbours, and close every bracket.",
  MISSING_CHAR: "Check the quotes, brackets and indentation just before this.",
  BAD_DQ_ESCAPE: "Use single quotes around text that holds a backslash.",
  MULTILINE_IMPLICIT_KEY: "Write each line as Key: value, with a space after the colon.",
  TAB_AS_INDENT: "Indent with spaces.",
};

/** Mistakes that the `yaml` library reports as a different error, often on another line. */
const HIDDEN_CAUSES = [
  { sign: /(?<=^ {0,40}(?:[\w -]{1,40}:|-)?)\u00a0/m, message: "This is a no-break space.", help: "Type a plain one." },
  {
    sign: /(?<=[{[][^\n"']{0,200})\$\{/,
    message: "Inside { } or [ ], YAML cannot read ${NAME} without quotes.",
    help: 'Write "${NAME}".',
  },
];

/** Parses `text`, which starts at `offset` in its file. Throws a `Fault` if it is not YAML. */
export function parseYaml(text: string, offset = 0): YamlNode {
  if (text.length > LIMITS.yamlSize) {
    const message = `This YAML is longer than ${grouped(LIMITS.yamlSize)} characters.`;
    throw new Fault({ start: Math.max(offset, 0), end: Math.max(offset, 0) }, "limit_exceeded", message);
  }
  return parseNodes(text.replace(/\r(?!\n)/g, "\n"), offset);
}

function parseNodes(text: string, offset: number): YamlNode {
  const inFile = (at: number): number => Math.max(0, offset + Math.min(at, text.length));
  const spanOf = ([start = 0, end = start]: readonly number[]): Span => ({ start: inFile(start), end: inFile(end) });
  const invalid = (range: readonly number[], message: string, help: string): Fault =>
    new Fault(spanOf(range), "invalid_yaml", message, { help });

  const parser = new Parser();
  const tokens: CST.Token[] = [];
  // Check depth while parsing: one character can open a level, and each level takes far more memory than that.
  for (const lexeme of new Lexer().lex(text)) {
    tokens.push(...parser.next(lexeme));
    const tooDeep = parser.stack.filter(CST.isCollection)[LIMITS.yamlDepth];
    if (!tooDeep) continue;
    const message = `This YAML is nested more than ${LIMITS.yamlDepth} deep.`;
    throw new Fault(spanOf([tooDeep.offset]), "limit_exceeded", message);
  }
  tokens.push(...parser.end());
  const [document, second]: Document.Parsed[] = [
    ...new Composer({ schema: "failsafe", uniqueKeys: false }).compose(tokens),
  ];
  const error = document?.errors[0];
  if (error) {
    const cause = HIDDEN_CAUSES.map((each) => ({ ...each, at: text.search(each.sign) })).find(({ at }) => at !== -1);
    if (cause) throw invalid([cause.at, cause.at + 1], cause.message, cause.help);
    // After a colon the library quotes the text at fault, which may be a password.
    const [reason] = error.message.split(": ");
    throw invalid(error.pos, `This is not valid YAML: ${reason}.`, HELP[error.code] ?? QUOTE_IT);
  }
  if (second?.contents && second.contents.range[0] < second.contents.range[1]) {
    throw invalid([second.range[0], second.range[0] + 3], "A second YAML document starts here.", "Remove the ---.");
  }

  const anchors = new Map<string, YamlNode>();
  const convert = (node: ParsedNode | null, emptyAt: number): YamlNode => {
    if (node === null) return plainText("", inFile(emptyAt));
    if (isAlias(node)) {
      const anchored = anchors.get(node.source);
      if (!anchored) throw invalid(node.range, "YAML reads a leading * as the name of an anchor.", QUOTE_IT);
      return anchored;
    }
    const span = spanOf(node.range);
    // Refuse other tags: the library expands `!!omap` and the like into items that are not nodes.
    if (node.tag && !CORE_TAG.test(node.tag)) throw invalid(node.range, "YAML reads a leading ! as a tag.", QUOTE_IT);
    let converted: YamlNode;
    if (isMap(node)) {
      const entries = node.items.map((pair): YamlEntry => {
        const key = convert(pair.key, node.range[0]);
        if (key.kind !== "text") throw new Fault(key, "invalid_yaml", "A key must be text.", { help: QUOTE_IT });
        return { key, value: convert(pair.value, key.end - offset) };
      });
      converted = {
        kind: "map",
        entries,
        ...span,
        end: node.flow ? span.end : (entries.at(-1)?.value.end ?? span.end),
      };
    } else if (isSeq(node)) {
      const items = node.items.map((item) => convert(item, node.range[0]));
      converted = { kind: "list", items, ...span, end: node.flow ? span.end : (items.at(-1)?.end ?? span.end) };
    } else {
      converted = { kind: "text", text: node.source ?? "", plain: node.type === "PLAIN", ...span };
    }
    if (node.anchor) anchors.set(node.anchor, converted);
    return converted;
  };
  return convert(document?.contents ?? null, 0);
}
