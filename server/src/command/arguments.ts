// The first step of parsing: pairs each flag with its value, and finds the command's name.
import type { Span } from "../common/problem";
import { listed, nearest } from "../common/wording";
import type { Argument, CommandProblem, Word } from "./command";
import { COMMAND_NAMES, type CommandName, FLAGS, type Flag, flagsOf, OPTIONS, optionUsage } from "./options";

export interface Line {
  /** Undefined where the command is missing or unknown. */
  readonly name: CommandName | undefined;
  /** Where to point when something is missing. */
  readonly nameSpan: Span;
  readonly arguments: readonly Argument[];
  readonly problems: readonly CommandProblem[];
}

/**
 * A usage problem for a word that is not among the candidates. A suggestion keeps the text around the typo: `prefix`
 * before it, such as `--progress=`, and `rest` after it, such as `=4`.
 */
export function notOneOf(
  message: string,
  typed: string,
  candidates: readonly string[],
  { span, prefix = "", rest = "" }: { span: Span; prefix?: string; rest?: string },
): CommandProblem {
  const meant = candidates.find((each) => typed.length > 2 && each.startsWith(typed)) ?? nearest(typed, candidates);
  if (meant) return { code: "usage", message, span, help: `Did you mean ${meant}?`, suggestion: prefix + meant + rest };
  const help = candidates.length > 5 ? "See --help." : `The choices are: ${listed(candidates)}.`;
  return { code: "usage", message, span, help };
}

/**
 * Matches a flag, but not a negative number or SQL that starts with a `--` comment, which are values.
 * Also matches en and em dashes, because word processors turn `--` into those.
 */
const FLAG_WORD = /^([-–—]-?[A-Za-z][\w-]*)(=.*)?$/s;

export function readArguments(words: readonly Word[]): Line {
  const found: Argument[] = [];
  const problems: CommandProblem[] = [];
  let name: CommandName | undefined;
  let nameWord: Word | undefined;
  let operandsOnly = false;
  let at = 0;

  const takeValue = (isOptional: boolean): Word | undefined => {
    const next = words[at];
    if (!next || next.text === "--" || FLAG_WORD.test(next.text)) return undefined;
    // An optional value never has a slash, so in `--progress Warehouse/Ops` the second word is an item.
    return isOptional && next.text.includes("/") ? undefined : words[at++];
  };

  const readOption = (flag: Flag, word: Word, joined: string | undefined): void => {
    const { value: placeholder, valueIsOptional = false } = OPTIONS[flag];
    const { span, text, variable = false } = (placeholder && !joined && takeValue(valueIsOptional)) || word;
    const value = joined ? joined.slice(1) : span === word.span ? null : text;
    found.push({ flag, flagSpan: word.span, value, span, prefix: joined ? `${flag}=` : "", variable });
    if (!placeholder && joined) {
      problems.push({ code: "usage", message: `${flag} takes no value.`, span, suggestion: flag });
    } else if (placeholder && value === null && !valueIsOptional) {
      problems.push({ code: "usage", message: `${flag} needs a value.`, help: `Write ${optionUsage(flag)}.`, span });
    }
  };

  for (let word = words[at++]; word; word = words[at++]) {
    const { text, span } = word;
    const [, typed, joined] = (operandsOnly ? null : FLAG_WORD.exec(text)) ?? [];
    const known = name ? flagsOf(name) : FLAGS;
    const flag = typed && known.find((each) => each === typed || OPTIONS[each].short === typed);
    if (flag) {
      readOption(flag, word, joined);
    } else if (typed && !word.variable) {
      const problem = notOneOf(`${name ?? "heddle"} has no option ${typed}.`, typed, known, { span, rest: joined });
      problems.push(problem);
      // Skip the misspelt flag's value, which would otherwise cause a second error for the same typo.
      if (known.some((each) => each === problem.suggestion && OPTIONS[each].value)) takeValue(false);
    } else if (text === "--" && !operandsOnly) {
      operandsOnly = true;
    } else if (!nameWord && text === "help") {
      readOption("--help", word, undefined);
    } else if (!nameWord) {
      nameWord = word;
      name = COMMAND_NAMES.find((each) => each === text);
      if (!name) problems.push(notOneOf(`There is no command '${text}'.`, text, COMMAND_NAMES, word));
    } else {
      // In `load $FLAGS 4`, the variable may end in a flag that takes `4` as its value, so `4` counts as unknown too.
      const last = found.at(-1);
      const variable = word.variable === true || (last?.flagSpan === null && last.variable && !text.includes("/"));
      found.push({ flag: name === "load" ? "--item" : null, flagSpan: null, value: text, span, prefix: "", variable });
    }
  }

  for (const { flag, flagSpan } of found) {
    if (name && flag && flagSpan && !OPTIONS[flag].commands.includes(name)) {
      problems.push({ code: "usage", message: `${name} has no option ${flag}.`, help: "See --help.", span: flagSpan });
    }
  }
  return { name, nameSpan: nameWord?.span ?? words[0]?.span ?? { start: 0, end: 0 }, arguments: found, problems };
}
