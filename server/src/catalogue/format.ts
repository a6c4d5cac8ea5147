import { HeddleError } from "../common/problem";
import { COLUMNS, DEFINITION, DOCUMENT, EXECUTION, FORMAT, LEASE, STEP, WORKER } from "./heddle-tables";
import { type AnyTable, change, from, read, type Store } from "./store";
import * as weaver from "./weaver/tables";

/** The version of what Heddle stores. Raise it, with a migration here, when an older release could misread it. */
const VERSION = 1;

const HEDDLE_TABLES = [FORMAT, DOCUMENT, DEFINITION, COLUMNS, EXECUTION, STEP, WORKER, LEASE] as AnyTable[];

/** The tables of schema `_` that a catalogue made by Heddle has. */
export const WEAVER_TABLES = [
  weaver.INSTALLATION,
  weaver.REGISTRY,
  weaver.DEPENDENCY,
  weaver.SHORTCUT,
  weaver.TABLE_DICTIONARY,
  weaver.FOLDER_DICTIONARY,
  weaver.BOOKMARK,
  weaver.LOAD_STATUS,
  weaver.LOG,
  weaver.LOAD_STATISTIC,
] as AnyTable[];

/** Returns whether the store has Heddle's tables. Throws if a later release wrote them in a newer format. */
export async function checkFormat(records: Store): Promise<boolean> {
  const [format] = (await read(records, { format: from(FORMAT) })).format;
  if (!format || format.version <= VERSION) return format !== undefined;
  throw new HeddleError({
    code: "catalogue_too_new",
    message: `This estate's records have format ${format.version}, and this Heddle reads up to ${VERSION}.`,
    help: "Upgrade Heddle.",
  });
}

/** Creates schema `_heddle` if it is missing, along with schema `_` if Heddle installs the estate. */
export async function prepareRecords(records: Store, installedBy: "heddle" | "weaver"): Promise<void> {
  if (await checkFormat(records)) return;
  await records.create(installedBy === "heddle" ? [...WEAVER_TABLES, ...HEDDLE_TABLES] : HEDDLE_TABLES);
  await records.apply([change({ action: "claim", table: FORMAT, rows: [{ part: "records", version: VERSION }] })]);
}

/**
 * Like `prepareRecords`, but also adds any tables that an earlier release lacked. A load does not add them: its login
 * may not be allowed to create tables, and a missing table reads as empty.
 */
export async function prepareForBuild(records: Store): Promise<void> {
  if (await checkFormat(records)) await records.create(HEDDLE_TABLES);
  else await prepareRecords(records, "heddle");
}
