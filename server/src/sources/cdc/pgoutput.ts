// The messages of PostgreSQL's built-in output plugin, in version 1 of its protocol. Values stay text.
// https://www.postgresql.org/docs/current/protocol-logicalrep-message-formats.html
import type { Cell } from "../source";

/** A large value that an update left alone, and that the server therefore does not send. */
export const UNCHANGED = Symbol("unchanged");

export type Tuple = readonly (Cell | typeof UNCHANGED)[];

export type Message =
  | { readonly kind: "commit"; readonly end: bigint }
  /** Gives the column names for the relation's later tuples. */
  | { readonly kind: "relation"; readonly id: number; readonly columns: readonly string[] }
  /**
   * In `before`, columns outside the replica identity are null.
   * An update has a `before` only if the replica identity changed or is the whole row.
   */
  | { readonly kind: "change"; readonly relation: number; readonly before?: Tuple; readonly after?: Tuple }
  | { readonly kind: "truncate" }
  | { readonly kind: "other" };

export function parseMessage(bytes: Buffer): Message {
  let at = 0;
  const past = (length: number): number => {
    at += length;
    if (at > bytes.length) throw new RangeError("A replication message ends too soon.");
    return at - length;
  };
  const letter = (): string => String.fromCharCode(bytes.readUInt8(past(1)));
  const text = (length: number): string => bytes.toString("utf8", past(length), at);
  const name = (): string => text((bytes.indexOf(0, at) + 1 || Number.POSITIVE_INFINITY) - at).slice(0, -1);
  const each = <Item>(item: () => Item): Item[] => Array.from({ length: bytes.readUInt16BE(past(2)) }, item);
  const value = (): Tuple[number] => {
    const form = letter();
    if (form === "t") return text(bytes.readUInt32BE(past(4)));
    return form === "u" ? UNCHANGED : null;
  };

  switch (letter()) {
    case "C":
      // Flags and the start of the commit record come first.
      past(9);
      return { kind: "commit", end: bytes.readBigUInt64BE(past(8)) };
    case "R": {
      const id = bytes.readUInt32BE(past(4));
      // Skip the relation's schema, name and replica identity.
      name();
      name();
      past(1);
      const columns = each(() => {
        past(1);
        const column = name();
        past(8);
        return column;
      });
      return { kind: "relation", id, columns };
    }
    case "I":
    case "U":
    case "D": {
      const relation = bytes.readUInt32BE(past(4));
      const tuples: { before?: Tuple; after?: Tuple } = {};
      while (at < bytes.length) tuples[letter() === "N" ? "after" : "before"] = each(value);
      return { kind: "change", relation, ...tuples };
    }
    case "T":
      return { kind: "truncate" };
    default:
      return { kind: "other" };
  }
}

/** Parses a log sequence number (LSN), an offset in the write-ahead log, from text such as `16/B374D848`. */
export function parseLsn(text: string): bigint {
  const [high, low] = text.split("/");
  return (BigInt(`0x${high}`) << 32n) | BigInt(`0x${low}`);
}

export function lsnText(lsn: bigint): string {
  return `${(lsn >> 32n).toString(16)}/${(lsn & 0xffffffffn).toString(16)}`.toUpperCase();
}
