// How names and values are written in T-SQL, so that a user's text stays text.

export function identifier(name: string): string {
  return `[${name.replaceAll("]", "]]")}]`;
}

/** `[Ops].[Flight]` */
export function qualified(...parts: readonly string[]): string {
  return parts.map(identifier).join(".");
}

export function textLiteral(text: string): string {
  // T-SQL drops a backslash that ends a line, and the line break with it, so the two are put in separate literals.
  const parts = text.split(/(?<=\\)(?=[\r\n])/).map((part) => `N'${part.replaceAll("'", "''")}'`);
  return parts.length > 1 ? `(cast(N'' as nvarchar(max)) + ${parts.join(" + ")})` : parts.join("");
}
