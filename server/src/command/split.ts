// Splits text into statements and words by a shell's rules. It reads any text, however broken, and runs nothing.
import type { Span } from "../common/problem";
import type { CommandProblem, Word } from "./command";
import type { ShellRules } from "./shells";

export interface ShellStatement {
  readonly words: Word[];
  readonly problems: CommandProblem[];
  /** The offset at which the statement ends, after any space that follows its last word. */
  end: number;
}

/** Replaces each character of a placeholder, such as `{{ name }}`, that is filled in before a shell sees the text. */
export const PLACEHOLDER = "\0";

const DEEPEST_SUBSTITUTION = 20;

class Splitter {
  readonly statements: ShellStatement[] = [];
  private at = 0;
  private hereDocuments: string[] = [];

  constructor(
    private readonly text: string,
    private readonly rules: ShellRules,
    private readonly quotesMaySpanLines: (words: readonly Word[]) => boolean,
  ) {}

  /** Reads statements to the end of the text or, inside a `$(…)` substitution (`depth` above 0), to its `)`. */
  readStatements(depth: number): void {
    let statement: ShellStatement = { words: [], problems: [], end: 0 };
    const finish = (end: number): void => {
      if (statement.words.length > 0) this.statements.push({ ...statement, end });
      statement = { words: [], problems: [], end };
    };
    for (this.skipSpace(); this.at < this.text.length; this.skipSpace()) {
      const start = this.at;
      if (this.rules.hasComments && this.take(/#[^\r\n]*/y)) {
        finish(start);
      } else if (this.take(/[\r\n]/y)) {
        finish(start);
        this.skipHereDocuments();
      } else if (this.rules.operators === "act" && this.take(/[\d&*]?(?:<<<|<<-?|[<>]&|>>?|<)/y)) {
        const isHereDocument = /^<<-?$/.test(this.text.slice(start, this.at));
        this.skipSpace();
        const target = this.readWord({ words: [], problems: [], end: 0 }, depth);
        if (isHereDocument && /^[A-Za-z_]/.test(target.text)) this.hereDocuments.push(target.text);
      } else if (this.rules.operators === "act" && this.take(/[;&|()]/y)) {
        if (depth > 0 && this.text[start] === ")") return void finish(start);
        finish(start);
      } else {
        statement.words.push(this.readWord(statement, depth));
      }
    }
    finish(this.at);
  }

  private take(expected: RegExp): string | undefined {
    expected.lastIndex = this.at;
    const taken = expected.exec(this.text)?.[0];
    this.at += taken?.length ?? 0;
    return taken;
  }

  /** Skips a line continuation. Space after the `\` is invisible, so it is allowed, except for a real shell. */
  private takeContinuation(): boolean {
    if (this.text[this.at] !== this.rules.escape) return false;
    return !!this.take(this.rules.operators === "act" ? /.(?:\r?\n|$)/y : /.[ \t]*(?:\r\n?|\n|$)/y);
  }

  private skipSpace(): void {
    while (this.take(/[^\S\r\n]+/y) || this.takeContinuation());
  }

  private skipHereDocuments(): void {
    for (const delimiter of this.hereDocuments.splice(0)) {
      while (this.at < this.text.length && this.take(/[^\n]*\n?/y)?.trim() !== delimiter);
    }
  }

  /** Passes over `$NAME`, `$(command)` and their like, if one starts here. */
  private takeExpansion(depth: number, quoted: boolean): boolean {
    if (this.rules.operators !== "act") return false;
    if (depth < DEEPEST_SUBSTITUTION && this.take(/\$\((?!\()/y)) {
      this.readStatements(depth + 1);
      return true;
    }
    if (this.take(/\$(?:\(\([^)\n]*\)*|\{[^}\n]*\}?|\w+|[@*#?$!-])/y)) return true;
    if (this.rules.escape !== "`" && this.take(/`[^`\n]*`?/y)) return true;
    return !quoted && !!this.take(/\$'(?:\\.|[^\\'\n])*'?|\{[^\s{},]*,[^\s{}]*\}|(?<![^\s=])(?:~|@(?=\w))/y);
  }

  private readWord({ words, problems }: ShellStatement, depth: number): Word {
    const { rules } = this;
    const start = this.at;
    let text = "";
    let variable = false;
    let quote: { mark: string; start: number } | undefined;
    const refuse = (message: string, help: string, span: Span): number =>
      problems.push({ code: "usage", message, help, span });

    while (this.at < this.text.length) {
      const from = this.at;
      const character = this.text.charAt(from);
      const next = this.text.charAt(from + 1);
      const literal = quote?.mark === "'";
      if (!quote && (/\s/.test(character) || (rules.operators === "act" && ";&|()<>".includes(character)))) break;
      if (quote && "\r\n".includes(character) && !this.quotesMaySpanLines(words)) break;
      if (!literal && this.takeContinuation()) continue;
      if (!literal && this.takeExpansion(depth, quote !== undefined)) {
        variable = true;
        text += this.text.slice(from, this.at);
        continue;
      }
      this.at++;
      const escapes = character === rules.escape && !literal && (!quote || rules.escapable.test(next));
      if (escapes || (rules.doublesQuotes && character === quote?.mark && next === character)) {
        text += next;
        this.at += next.length;
      } else if (character === quote?.mark) {
        quote = undefined;
      } else if (!quote && "'\"".includes(character)) {
        quote = { mark: character, start: from };
      } else {
        text += character;
        if (!quote && rules.operators === "refused" && "|><&;$`".includes(character)) {
          refuse(`A workflow cannot hold a bare ${character}.`, "Put it in quotes.", { start: from, end: this.at });
        }
      }
    }
    const span = { start, end: this.at };
    if (quote) refuse("This quote is never closed.", `Add ${quote.mark}.`, { start: quote.start, end: this.at });
    else if (/^[‘’“”]/.test(this.text.charAt(start))) refuse("Curly quotes do not quote.", "Use ' instead.", span);
    return { text, span, variable: variable || text.includes(PLACEHOLDER) };
  }
}

/**
 * An unclosed quote ends at the end of its line, so that a half-typed command does not swallow the commands below.
 * `quotesMaySpanLines` can override that, given the statement's words before the quote.
 */
export function splitStatements(
  text: string,
  rules: ShellRules,
  quotesMaySpanLines: (words: readonly Word[]) => boolean = () => false,
): ShellStatement[] {
  const splitter = new Splitter(text, rules, quotesMaySpanLines);
  splitter.readStatements(0);
  return splitter.statements;
}
