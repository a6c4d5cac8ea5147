// Exact conversions. T-SQL's own casts cut text short, turn what a code page lacks into `?`, round numbers and
// times, drop an offset, and read an empty text as zero or as the year 1900.

import type { Platform } from "../../network/tds/platform";
import { type Family, parseType, type SqlType } from "../../network/tds/types";
import type { Conversion } from "../../ports/dialect";
import { asText, byCodePoint } from "./expressions";

/** Within each of these, the server allows a cast from any type to any other. */
const KINDS: Partial<Record<Family, string>> = { bit: "number", exact: "number", float: "number" };
const kindOf = ({ family }: SqlType): string => KINDS[family] ?? family;

export const areOfOneKind = (left: string, right: string): boolean =>
  kindOf(parseType(left)) === kindOf(parseType(right));

function tryCast(value: string, type: string): string {
  if (!type.startsWith("datetimeoffset(")) return `try_cast(${value} as ${type})`;
  // Babelfish gives null for any text if the type names its precision. With none named it is the finest.
  const finest = `try_cast(${value} as datetimeoffset)`;
  return type === "datetimeoffset(7)" ? finest : `cast(${finest} as ${type})`;
}

/** Babelfish rounds a time to microseconds, whatever its type promises. */
export const hasSeventhDigit = (time: string): string => `datepart(nanosecond, ${time}) % 1000 <> 0`;

export function conversion(value: string, from: string, to: string, platform: Platform): Conversion | undefined {
  if (from === to) return undefined;
  const [source, target] = [parseType(from), parseType(to)];
  if (target.family === "text") return toText(value, from, to, platform);
  if (source.family === "text") return fromText(byCodePoint(value, from, platform), to);
  // Only a null crosses from one kind to another, as a bare NULL must: the server calls it an `int`.
  if (!areOfOneKind(from, to)) return { value: `cast(null as ${to})`, fits: "1 = 0" };

  if (target.family === "binary") {
    return { value: `cast(${value} as ${to})`, fits: `datalength(cast(${value} as ${to})) = datalength(${value})` };
  }
  const inUtc = source.name === "datetimeoffset" && target.name !== "datetimeoffset";
  const [given, givenType] = inUtc
    ? [`cast(switchoffset(${value}, '+00:00') as datetime2(7))`, "datetime2(7)"]
    : [value, from];
  const converted = tryCast(given, to);
  // A `datetime` counts thirds of a hundredth, and means the nearest millisecond.
  const meant = target.name === "datetime" ? tryCast(converted, "datetime2(3)") : converted;
  return { value: converted, fits: `${tryCast(meant, givenType)} = ${given}` };
}

function toText(value: string, from: string, to: string, platform: Platform): Conversion {
  const [source, target] = [parseType(from), parseType(to)];
  const whole = platform.textType("max");
  const text = asText(value, from, platform);
  // A cast to `varchar` takes its code page from its input, where the column takes it from the database.
  const converted = `cast(${target.name.startsWith("n") ? text : `${text} collate database_default`} as ${to})`;
  if (to === whole || (source.family === "text" && target.name === "nvarchar" && target.size >= source.size)) {
    return { value: converted };
  }
  // Bytes are compared, as the server allows no COLLATE around another. A `char` is padded, so its end means nothing.
  const bytesOf = (each: string): string =>
    `cast(${target.name.includes("var") ? each : `rtrim(${each})`} + '.' as varbinary(max))`;
  return {
    value: converted,
    fits: `${bytesOf(`cast(${converted} as ${whole})`)} = ${bytesOf(`cast(${text} as ${whole})`)}`,
  };
}

function fromText(text: string, type: string): Conversion {
  const target = parseType(type);
  const value = tryCast(text, type);
  const conditions = exactness(`ltrim(rtrim(${text}))`, value, target);
  if (!conditions) return { value: `cast(null as ${type})`, fits: "1 = 0" };
  return { value, fits: `(${[`${value} is not null`, ...conditions].join(" and ")})` };
}

/** Conditions that text which the server could read as `value` meant just that. */
function exactness(text: string, value: string, { name, family, scale }: SqlType): string[] | undefined {
  const has = (pattern: string): string => `patindex('${pattern}', ${text}) > 0`;
  const lacks = (pattern: string): string => `patindex('${pattern}', ${text}) = 0`;
  // A leading zero makes a code, not a number.
  const number = [has("%[0-9]%"), lacks("0[0-9]%"), lacks("[-+]0[0-9]%"), lacks("0[eE]%")];
  const atMostSevenDigits = [
    lacks(`%.${"[0-9]".repeat(7)}[1-9]%`),
    lacks(`%.${"[0-9]".repeat(8)}[1-9]%`),
    lacks(`%.${"[0-9]".repeat(10)}%`),
  ].join(" and ");
  const keepsSeventh = (time: string): string =>
    `(${lacks(`%.${"[0-9]".repeat(6)}[1-9]%`)} or ${hasSeventhDigit(time)})`;
  switch (family) {
    case "bit":
      return [`lower(${text}) in ('0', '1', 'true', 'false')`];
    case "exact":
      return [...number, lacks("%[^-+.0-9]%"), lacks(`%.${"_".repeat(scale)}%[1-9]%`)];
    case "float": {
      const asDecimal = (each: string): string => tryCast(each, "decimal(38,0)");
      // A whole number must come back as it was. A fraction is the nearest that a float holds, as it always is.
      return [...number, `(${has("%[.eE]%")} or ${asDecimal(value)} = ${asDecimal(text)})`];
    }
    case "date": {
      const meant = name === "datetime" ? tryCast(value, "datetime2(3)") : value;
      const finest = name === "datetimeoffset" ? "datetimeoffset(7)" : "datetime2(7)";
      const offset = name === "datetimeoffset" ? [] : [`(${lacks("%:%[-+]%")} or ${has("%[-+]00:00")})`];
      // Only with the year first can no day be taken for a month.
      const yearFirst = has("[0-9][0-9][0-9][0-9]%");
      const given = tryCast(text, finest);
      return [yearFirst, ...offset, atMostSevenDigits, keepsSeventh(given), `${tryCast(meant, finest)} = ${given}`];
    }
    case "time": {
      const given = tryCast(text, "time(7)");
      return [has("%:%"), lacks("%[^0-9:.]%"), atMostSevenDigits, keepsSeventh(given), `${value} = ${given}`];
    }
    case "uuid":
      return [`len(${text}) = 36`];
    default:
      return undefined;
  }
}
