// Finds load commands embedded in other files: shell scripts, CI and workflow YAML, and Markdown.
import { isCollection, isMap, isPair, isScalar, parseAllDocuments, type Scalar, visit } from "yaml";
import { LIMITS } from "../common/limits";
import type { Span } from "../common/problem";
import type { Word } from "./command";
import { definitionIn, type LoadDefinition, PROGRAM, readLoadFile } from "./load-file";
import { quoteFor, SHELLS, type Shell } from "./shells";
import { PLACEHOLDER, type ShellStatement, splitStatements } from "./split";
import { inScalar, spansInSource } from "./yaml-scalar";

/** A kind of file that may hold load commands. */
export type CommandHost = "load" | "workflow" | "shell" | "powershell" | "ci" | "markdown";

export function hostOf(file: string, languageId: string): CommandHost | undefined {
  const path = file.toLowerCase();
  if (languageId === "heddle-load" || path.endsWith(".load")) return "load";
  if (/(?:^|[/\\])workflow\.ya?ml$/.test(path)) return "workflow";
  if (/\.ya?ml$/.test(path)) return "ci";
  if (/^(?:shellscript|sh|bash)$/.test(languageId) || /\.(?:ba|z)?sh$/.test(path)) return "shell";
  if (path.endsWith(".ps1")) return "powershell";
  return languageId === "markdown" || path.endsWith(".md") ? "markdown" : undefined;
}

/** A part of a file that one shell reads. */
interface Script {
  readonly text: string;
  readonly shell: Shell;
  readonly toSource: (span: Span) => Span;
  readonly embed: (text: string) => string | undefined;
}

/** Words that may come before a program's name: assignments, keywords, prompts, and programs that start others. */
const BEFORE_PROGRAM =
  /^(?:\w+=|(?:if|elif|while|until|then|do|else|[!{$%]|PS|time|timeout|exec|env|sudo|nice|nohup|node|npx|npm|pnpm|yarn|uvx?|pipx|poetry|run)$|-|\d+[smhd]?$)/;

/** The index of the word `load`, or undefined if the statement is not a load command. */
function indexOfLoadWord(words: readonly Word[], shell: Shell): number | undefined {
  const needsNoProgram = shell === "workflow" || shell === "load";
  if (needsNoProgram && words[0]?.text === "load") return 0;
  const at = words.findIndex(({ text }) => !BEFORE_PROGRAM.test(text));
  return PROGRAM.test(words[at]?.text ?? "") && words[at + 1]?.text === "load" ? at + 1 : undefined;
}

function withSourceSpans({ words, problems, end }: ShellStatement, { toSource }: Script): ShellStatement {
  return {
    words: words.map((word) => ({ ...word, span: toSource(word.span) })),
    problems: problems.map((problem) => ({ ...problem, span: toSource(problem.span) })),
    end: toSource({ start: end - 1, end }).end,
  };
}

function definitionsIn(script: Script, directory: string | undefined): LoadDefinition[] {
  const { text, shell, embed } = script;
  const quote = (word: string): string | undefined => embed(quoteFor(shell, word));
  const mayContinue = (words: readonly Word[]): boolean => shell !== "load" && !indexOfLoadWord(words, shell);
  return splitStatements(text, SHELLS[shell], mayContinue).flatMap((statement) => {
    const isLabelled = shell === "load" && statement.words[0]?.text.endsWith(":");
    const words = statement.words.slice(isLabelled ? 1 : 0);
    const at = indexOfLoadWord(words, shell);
    return at === undefined
      ? []
      : [definitionIn(withSourceSpans({ ...statement, words }, script), at, quote, directory)];
  });
}

/** Masks placeholders, such as `{{ name }}` or `<name>`, with `PLACEHOLDER` characters. Offsets do not change. */
function masked(text: string, placeholders: RegExp): string {
  return text.replace(placeholders, (placeholder) => PLACEHOLDER.repeat(placeholder.length));
}

function scriptAt(text: string, shell: Shell, offset: number): Script {
  const toSource = ({ start, end }: Span): Span => ({ start: start + offset, end: end + offset });
  return { text, shell, toSource, embed: (word) => word };
}

/** GitHub's and Jinja's `{{ }}`, Azure's `$(name)`, GitLab's `$[[ ]]`, CircleCI's `<< >>` and `%NAME%`. */
const CI_PLACEHOLDERS = /\$?\{\{[^\n}]{0,500}\}\}|\$\([\w.]+\)|\$\[\[[^\n\]]{0,500}\]\]|<< ?[\w.-]+ ?>>|%\w+%/g;

const POSIX_KEYS = /^(?:run|bash|commands?|cmds?|(?:before_|after_|inline)?script)$/i;

/** The shell that runs a string in a CI file, judged by the string's key, such as `run` or `pwsh`. */
function ciShell(key: string, step: unknown, source: string): Shell | undefined {
  if (key === "pwsh" || key === "powershell") return "powershell";
  if (!POSIX_KEYS.test(key)) return undefined;
  const named = isMap(step) ? step.get("shell") : undefined;
  if (typeof named === "string") return /^(?:pwsh|powershell)/.test(named) ? "powershell" : "posix";
  // A job's default shell is set elsewhere, so guess: only PowerShell continues a line with a backtick.
  return / `\r?\n/.test(source) ? "powershell" : "posix";
}

function yamlScripts(text: string, host: "workflow" | "ci"): Script[] {
  if (text.length > LIMITS.yamlSize) return [];
  const scripts: Script[] = [];
  for (const document of parseAllDocuments(text, { uniqueKeys: false, prettyErrors: false })) {
    visit(document, {
      Scalar(role, node, path) {
        const { value } = node;
        if (role === "key" || typeof value !== "string" || !value.includes("load")) return;
        const keys = path.filter(isPair).map(({ key }) => String(isScalar(key) ? key.value : ""));
        const isWorkflow = host === "workflow" && keys[0] === "workflows" && keys.length === 2;
        const shell = isWorkflow ? "workflow" : ciShell(keys.at(-1) ?? "", path.findLast(isMap), value);
        if (!shell) return;
        const isInFlow = path.some((ancestor) => isCollection(ancestor) && ancestor.flow);
        scripts.push({
          text: isWorkflow ? value : masked(value, CI_PLACEHOLDERS),
          shell,
          toSource: spansInSource(node as Scalar<string>, text),
          embed: (word) => inScalar(node, isInFlow, word),
        });
      },
    });
  }
  return scripts;
}

/** How a manual marks what the reader supplies: `<name>`, `[options]`, `ITEM`, `...`. */
const MANUAL_PLACEHOLDERS =
  /<\w[\w ./|-]{0,80}>|(?<= )(?:\[(?:--|[A-Z]{3}|options|flags)[^\n]{0,200}\]|[A-Z][A-Z_]*(?:\.{3})?|\.{3})(?!\S)|…/g;

const FENCE_SHELLS: readonly (readonly [RegExp, Shell])[] = [
  [/^(?:|sh|bash|zsh|shell|shellscript|console|shell-session)$/, "posix"],
  [/^(?:powershell|pwsh|ps1)$/, "powershell"],
  [/^(?:heddle-)?load$/, "load"],
];

function markdownScripts(text: string): Script[] {
  const scripts: Script[] = [];
  let open: { fence: string; language: string; start: number } | undefined;
  for (const { 0: line, 1: fence = "", 2: info = "", index } of text.matchAll(/^[ \t]*(`{3,}|~{3,})([^`\n]*)$/gm)) {
    if (!open) {
      open = { fence, language: /[\w-]*/.exec(info.trim())?.[0] ?? "", start: index + line.length };
    } else if (fence.startsWith(open.fence) && info.trim() === "") {
      const { language, start } = open;
      const shell = FENCE_SHELLS.find(([names]) => names.test(language.toLowerCase()))?.[1];
      if (shell) scripts.push(scriptAt(masked(text.slice(start, index), MANUAL_PLACEHOLDERS), shell, start));
      open = undefined;
    }
  }
  return scripts;
}

function scriptsIn(text: string, host: Exclude<CommandHost, "load">): Script[] {
  if (host === "workflow" || host === "ci") return yamlScripts(text, host);
  if (host === "markdown") return markdownScripts(text);
  return [scriptAt(text, host === "shell" ? "posix" : host, 0)];
}

/** A quick test that avoids parsing most files, since few hold a load command. */
const MAY_HOLD_LOAD = /(?:heddle|weaver)[.\w]{0,4}[\s"'\\`]+load|[`~] *(?:heddle-)?load/;

/** Every load command in a file, with spans into its text. Given a `directory`, paths are made absolute from it. */
export function findLoadCommands(text: string, host: CommandHost, directory?: string): LoadDefinition[] {
  if (host === "load") return readLoadFile(text, directory);
  if (!(host === "workflow" ? /load/ : MAY_HOLD_LOAD).test(text)) return [];
  return scriptsIn(text, host)
    .flatMap((script) => definitionsIn(script, directory))
    .sort((one, other) => one.span.start - other.span.start);
}
