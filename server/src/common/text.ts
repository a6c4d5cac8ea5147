export function withLineFeeds(text: string): string {
  return text.replaceAll("\r\n", "\n");
}

const SURROGATE = /[\ud800-\udfff]/;

/** Orders by code point, as Weaver does. JavaScript's own `<` orders by UTF-16 unit, which differs past U+D7FF. */
export function compareText(left: string, right: string): number {
  if (!SURROGATE.test(left) && !SURROGATE.test(right)) return left < right ? -1 : Number(left > right);
  const shared = Math.min(left.length, right.length);
  for (let at = 0; at < shared; at++) {
    if (left.charCodeAt(at) !== right.charCodeAt(at)) return (left.codePointAt(at) ?? 0) - (right.codePointAt(at) ?? 0);
  }
  return left.length - right.length;
}
