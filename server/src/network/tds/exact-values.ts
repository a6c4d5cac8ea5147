// Reads the wire forms that a double or a Date cannot hold, as text.
// https://learn.microsoft.com/openspecs/windows_protocols/ms-tds/ffb02215-af07-4b50-8545-1fd522106c68

type Decoder = (bytes: Buffer, scale: number) => string;

/** The decoder for each type. `width` is a fixed size in bytes. Without it, a length byte comes before the value. */
export const EXACT_TYPES: Readonly<Record<string, { readonly width?: number; readonly decode: Decoder }>> = {
  DecimalN: { decode: decimal },
  NumericN: { decode: decimal },
  MoneyN: { decode: money },
  Money: { width: 8, decode: money },
  SmallMoney: { width: 4, decode: money },
  Date: { decode: date },
  Time: { decode: (bytes, scale) => clock(unsigned(bytes), scale) },
  DateTime2: { decode: (bytes, scale) => timestamp(bytes, scale, 0) },
  DateTimeOffset: { decode: zonedTimestamp },
  DateTimeN: { decode: legacyTimestamp },
  DateTime: { width: 8, decode: legacyTimestamp },
  SmallDateTime: { width: 4, decode: legacyTimestamp },
};

const SECONDS_A_DAY = 86_400;
const DAYS_FROM_YEAR_1_TO_1970 = 719_162;
const DAYS_FROM_YEAR_1_TO_1900 = 693_595;

/** Up to five bytes, which a double holds exactly. */
function unsigned(bytes: Buffer): number {
  return bytes.readUIntLE(0, bytes.length);
}

function padded(value: number, width = 2): string {
  return String(value).padStart(width, "0");
}

function scaled(units: bigint, scale: number): string {
  const digits = String(units < 0n ? -units : units).padStart(scale + 1, "0");
  const number = scale === 0 ? digits : `${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
  return units < 0n ? `-${number}` : number;
}

function decimal(bytes: Buffer, scale: number): string {
  let units = 0n;
  for (let at = bytes.length - 4; at > 0; at -= 4) units = (units << 32n) | BigInt(bytes.readUInt32LE(at));
  return scaled(bytes[0] === 1 ? units : -units, scale);
}

function money(bytes: Buffer): string {
  const high = BigInt(bytes.readInt32LE(0));
  return scaled(bytes.length === 4 ? high : (high << 32n) | BigInt(bytes.readUInt32LE(4)), 4);
}

function day(sinceYear1: number): string {
  return new Date((sinceYear1 - DAYS_FROM_YEAR_1_TO_1970) * SECONDS_A_DAY * 1000).toISOString().slice(0, 10);
}

function date(bytes: Buffer): string {
  return day(unsigned(bytes));
}

function clock(ticks: number, scale: number): string {
  const seconds = Math.floor(ticks / 10 ** scale);
  const time = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60, seconds % 60].map((part) => padded(part));
  return scale === 0 ? time.join(":") : `${time.join(":")}.${padded(ticks % 10 ** scale, scale)}`;
}

function timestamp(bytes: Buffer, scale: number, offsetMinutes: number): string {
  const ticksADay = SECONDS_A_DAY * 10 ** scale;
  const ticks = unsigned(bytes.subarray(0, -3)) + offsetMinutes * 60 * 10 ** scale;
  const carried = Math.floor(ticks / ticksADay);
  return `${day(unsigned(bytes.subarray(-3)) + carried)} ${clock(ticks - carried * ticksADay, scale)}`;
}

/** The wire holds UTC and the offset. The text is local time and the offset, as the server prints it. */
function zonedTimestamp(bytes: Buffer, scale: number): string {
  const minutes = bytes.readInt16LE(bytes.length - 2);
  const zone = `${minutes < 0 ? "-" : "+"}${padded(Math.floor(Math.abs(minutes) / 60))}:${padded(Math.abs(minutes) % 60)}`;
  return `${timestamp(bytes.subarray(0, -2), scale, minutes)}${zone}`;
}

/** `smalldatetime` counts minutes, and `datetime` counts ticks of 1/300 of a second. */
function legacyTimestamp(bytes: Buffer): string {
  return bytes.length === 4
    ? `${day(DAYS_FROM_YEAR_1_TO_1900 + bytes.readUInt16LE(0))} ${clock(bytes.readUInt16LE(2) * 60, 0)}`
    : `${day(DAYS_FROM_YEAR_1_TO_1900 + bytes.readInt32LE(0))} ${clock(Math.round((bytes.readUInt32LE(4) * 10) / 3), 3)}`;
}
