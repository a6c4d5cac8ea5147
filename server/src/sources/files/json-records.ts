// Finds where each record of a JSON file starts. DuckDB reads the data, but cannot say on which line a record is.
import { messageOf } from "../../common/problem";
import { type InputFile, malformed, type ScanContext } from "./scan";
import { textOf } from "./text";

export interface JsonRecord {
  readonly line: number;
  readonly text: string;
}

/** In characters. DuckDB has the same limit, in bytes. */
const LONGEST_RECORD = 2 ** 24;

/** The file's records: the objects in an array, or consecutive objects as in JSON Lines. Throws at anything else. */
export async function* jsonRecords(file: InputFile, { format, signal }: ScanContext): AsyncGenerator<JsonRecord[]> {
  const fault = (line: number, message: string): Error =>
    malformed({ file: file.name, line }, message, "A JSON file is an array of objects, or one object after another.");
  let array: "none" | "open" | "closed" | undefined;
  let [line, recordLine, depth, inText, escaped, carried, commas] = [1, 1, 0, false, false, "", 1];
  for await (const piece of textOf(file, format.encoding, signal)) {
    const records: JsonRecord[] = [];
    let start = 0;
    for (let at = 0; at < piece.length; at++) {
      const character = piece.charAt(at);
      if (character === "\n") line++;
      if (inText) {
        inText = escaped || character !== '"';
        escaped = !escaped && character === "\\";
      } else if (depth > 0) {
        inText = character === '"';
        if (character === "{") depth++;
        if (character === "}" && --depth === 0) {
          if (recordLine > (file.linesLoaded ?? 0))
            records.push({ line: recordLine, text: carried + piece.slice(start, at + 1) });
          carried = "";
        }
      } else if (character === "{" && (array === "open" ? commas === 1 : array !== "closed")) {
        array ??= "none";
        [depth, start, recordLine, commas] = [1, at, line, 0];
      } else if (character === "[" && array === undefined) array = "open";
      else if (character === "]" && array === "open") array = "closed";
      else if (character === "," && array === "open") commas++;
      else if (character.trim() !== "") throw fault(line, `${JSON.stringify(character)} cannot stand between records.`);
    }
    if (depth > 0) carried += piece.slice(start);
    if (carried.length > LONGEST_RECORD) throw fault(recordLine, "This record is longer than 16 MB.");
    yield records;
  }
  if (depth > 0) throw fault(recordLine, "This record never ends, so the file may be cut short.");
  if (array === "open") throw fault(line, "The array never ends, so the file may be cut short.");
}

/** Throws at a record that is not JSON. */
export function checkRecord(file: InputFile, { line, text }: JsonRecord): void {
  try {
    JSON.parse(text);
  } catch (error) {
    throw malformed({ file: file.name, line }, `This record is not valid JSON: ${messageOf(error)}.`);
  }
  const unpaired = text.replace(/\\\\|\\ud[89ab]..\\ud[c-f]../gi, "").match(/\\ud[89a-f]../i);
  if (unpaired)
    throw malformed({ file: file.name, line }, `This record has ${unpaired[0]}, which is half of a character.`);
}
