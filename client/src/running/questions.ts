import { window } from "vscode";
import { grouped } from "../../../server/src/protocol/shared";
import type { Credentials } from "../credentials";
import type { Question } from "./child";

/** A dialog cannot scroll. */
const MOST_LINES = 15;

export async function confirm(question: string, lines: readonly string[], action: string): Promise<boolean> {
  const rest =
    lines.length > MOST_LINES ? [`…and ${grouped(lines.length - MOST_LINES)} more, listed in the output.`] : [];
  const detail = [...lines.slice(0, MOST_LINES), ...rest].join("\n");
  return (await window.showWarningMessage(question, { modal: true, detail }, action)) === action;
}

/** Asks whether to build before resuming. Undefined means that the user cancelled. */
export async function buildsFirst(detail: string): Promise<boolean | undefined> {
  const [build, asBuilt] = ["Build and Resume", "Resume as Built"];
  const answer = await window.showWarningMessage("Build before resuming?", { modal: true, detail }, build, asBuilt);
  return answer === undefined ? undefined : answer === build;
}

/** Answers what a running command asks. Several tables that need one secret share one prompt. */
export function answerer(
  root: string,
  credentials: Credentials,
  write: (text: string) => void,
): (question: Question) => Promise<string | undefined> {
  const variables = new Map<string, Promise<string | undefined>>();
  const findOrAsk = async (name: string): Promise<string | undefined> =>
    (await credentials.variable(root, name)) ?? credentials.askForVariable(root, name);

  return async (question) => {
    if (question.type === "confirm") {
      if (question.lines.length > MOST_LINES) write(`${question.question}\n${question.lines.join("\n")}\n`);
      return (await confirm(question.question, question.lines, "Continue")) ? "yes" : undefined;
    }
    if (question.what === "token") return credentials.signInFor(question.name);
    const value = variables.get(question.name) ?? findOrAsk(question.name);
    variables.set(question.name, value);
    return value;
  };
}
