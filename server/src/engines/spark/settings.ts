import type { EstateSettings } from "../../estate/settings";
import type { WrittenEstate } from "../../ports/engine-definition";
import { key, required } from "../../project/yaml/keys";
import { mapOf, recordOf, refined, text } from "../../project/yaml/values";
import { type CatalogueServer, readServer, SERVER_KEYS } from "../sqlserver/settings";

export interface SparkSettings extends EstateSettings {
  readonly livy: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly sparkSettings: Readonly<Record<string, string>>;
  /** The SQL Server database that holds the catalogue. Left out, the catalogue is local. */
  readonly catalogueServer?: CatalogueServer;
}

export const SPARK_KEYS = {
  livy: key(text, "The address of a Livy endpoint."),
  headers: key(refined(mapOf(text), recordOf), "HTTP headers for Livy, such as Authorization."),
  "spark settings": key(refined(mapOf(text), recordOf), "Spark's settings for each session, by name."),
  ...SERVER_KEYS,
  server: key(text, "A SQL Server for the catalogue, as host or host:port. Leave it out for a local catalogue."),
};

export function readSparkSettings(written: WrittenEstate<typeof SPARK_KEYS>): SparkSettings | undefined {
  const { common, keys, what, owner, file } = written;
  const livy = required(keys, "livy", owner, what, file);
  const { headers = {}, "spark settings": sparkSettings = {} } = keys.values;
  const hasServer = Object.keys(SERVER_KEYS).some((each) => each in keys.entries);
  const catalogueServer = hasServer ? readServer({ ...written, what: "a catalogue in SQL Server" }) : undefined;
  return livy === undefined ? undefined : { ...common, livy, headers, sparkSettings, catalogueServer };
}
