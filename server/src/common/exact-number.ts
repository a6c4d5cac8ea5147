/** A whole or decimal number for JSON: a number where printing a double gives it back, and otherwise its text. */
export function exactNumber(text: string): number | string {
  const number = Number(text);
  const withoutPadding = text.includes(".") ? text.replace(/\.?0*$/, "") : text;
  return Math.abs(number) <= Number.MAX_SAFE_INTEGER && String(number) === withoutPadding ? number : text;
}
