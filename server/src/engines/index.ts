import type { Deployment, EstateSettings } from "../estate/settings";
import type { Engine } from "../ports/engine";
import type { EngineDefinition } from "../ports/engine-definition";
import type { Host } from "../system/host";
import { duckdb } from "./duckdb/definition";
import { fabric } from "./fabric/definition";
import { spark } from "./spark/definition";
import { sqlserver } from "./sqlserver/definition";

/** Every engine. A new one is a folder beside these, and an entry here. */
export const ENGINES: readonly EngineDefinition[] = [duckdb, sqlserver, spark, fabric];

/** The editor reads documents with this engine while `heddle.yml` is broken. */
export const DEFAULT_ENGINE: EngineDefinition = duckdb;

export function engineNamed(name: string): EngineDefinition | undefined {
  return ENGINES.find((engine) => engine.name === name);
}

/** Inner layers know an estate's engine only by its traits. This finds the engine's full definition. */
export function definitionOf({ engine }: EstateSettings): EngineDefinition {
  const definition = engineNamed(engine.name);
  if (!definition) throw new RangeError(`There is no engine ${engine.name}.`);
  return definition;
}

export function openEngine(deployment: Deployment, host: Host): Promise<Engine> {
  return definitionOf(deployment.settings).open(deployment, host);
}
