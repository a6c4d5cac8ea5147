import { HeddleError } from "../estate/problem";

const VARIABLE = /\$\{([A-Za-z_]\w*)\}/g;

/** Replaces each `${NAME}`. A value is never searched for further names, so a password may hold anything. */
export async function expandVariables(
  text: string,
  lookUp: (name: string) => Promise<string | undefined>,
): Promise<string> {
  const values = new Map<string, string>();
  for (const [, name = ""] of text.matchAll(VARIABLE)) {
    const value = values.get(name) ?? (await lookUp(name));
    if (value === undefined) {
      throw new HeddleError({
        code: "variable_unset",
        message: `\${${name}} has no value.`,
        help: `Set the environment variable ${name}, or store it as a secret in the editor.`,
      });
    }
    values.set(name, value);
  }
  return text.replace(VARIABLE, (_, name: string) => values.get(name) ?? "");
}
