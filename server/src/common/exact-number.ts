/** An integer or decimal for JSON: a number if a double prints back the same digits, or else the original text. */
export function exactNumber(text: string): number | string {
  const number = Number(text);
  const withoutPadding = text.includes(".") ? text.replace(/\.?0*$/, "") : text;
  return Math.abs(number) <= Number.MAX_SAFE_INTEGER && String(number) === withoutPadding ? number : text;
}
