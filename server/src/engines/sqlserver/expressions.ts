// Text in T-SQL, whose own `=` ignores trailing spaces and, in most databases, letter case.

import { FABRIC_WAREHOUSE, type Platform } from "../../network/tds/platform";
import { parseType } from "../../network/tds/types";
import { textLiteral } from "../../sql/tsql";

/** CONVERT styles that lose nothing. The default ones give a float six digits, and a `datetime` no seconds. */
const STYLES: Readonly<Record<string, number>> = {
  real: 3,
  float: 3,
  smalldatetime: 120,
  datetime: 121,
  binary: 1,
  varbinary: 1,
};

/** A text literal. It is cast to `varchar` on Fabric, where tables cannot hold `nvarchar` and `varchar` is Unicode. */
export function literal(text: string, platform: Platform): string {
  const written = textLiteral(text);
  if (platform !== FABRIC_WAREHOUSE) return written;
  return `cast(${written} as ${platform.textType(Buffer.byteLength(text) || 1)})`;
}

export function asText(value: string, type: string, platform: Platform): string {
  const { name, family } = parseType(type);
  const text = platform.textType(["text", "binary", "other"].includes(family) ? "max" : 100);
  if (name.endsWith("money")) return `cast(cast(${value} as decimal(19,4)) as ${text})`;
  return name in STYLES ? `convert(${text}, ${value}, ${STYLES[name]})` : `cast(${value} as ${text})`;
}

/** Text that compares by code point, whichever collation its column has. */
export function byCodePoint(value: string, type: string, platform: Platform): string {
  // A `varchar` becomes Unicode first, as changing its collation would change its code page and lose characters.
  const unicode = platform === FABRIC_WAREHOUSE || /^n(var)?char/.test(type) ? value : asText(value, type, platform);
  return `(${unicode}) collate ${platform.exactCollation}`;
}

/** An expression that is equal only for identical values. A full stop is appended to text so trailing spaces count. */
export function exact(value: string, type: string, platform: Platform): string {
  const { family, size } = parseType(type);
  if (family !== "text") return value;
  // Long text is widened to `max` first, or the result would be cut at 8,000 bytes and lose its full stop.
  const roomy = size < 4000 ? value : asText(value, type, platform);
  return `((${roomy} + ${platform === FABRIC_WAREHOUSE ? "'.'" : "N'.'"}) collate ${platform.exactCollation})`;
}
