// A newly deployed semantic model has no data connections. Like Weaver, Heddle binds them at the first refresh.
import * as z from "zod/mini";
import { HeddleError } from "../../common/problem";
import { listed } from "../../common/wording";
import type { FabricServices } from "./services";

export interface Model {
  readonly workspaceId: string;
  readonly id: string;
  /** Whether all of the model's sources in the catalogue are read in Direct Lake mode. */
  readonly directLake: boolean;
}

const text = z.nullish(z.string());
const dataSources = z.object({
  value: z.array(
    z.object({
      datasourceType: text,
      datasourceId: text,
      connectionDetails: z.nullish(z.object({ server: text, database: text })),
    }),
  ),
});
const connection = z.object({
  id: z.string(),
  displayName: text,
  connectivityType: z.string(),
  connectionDetails: z.object({ type: z.string(), path: z.string() }),
});

const BINDABLE = new Set(["ShareableCloud", "OnPremisesGateway", "VirtualNetworkGateway"]);

/** Binds each unbound SQL source to the connection whose path is its `server;database`. Returns the unmatched paths. */
export async function bindDataSources(services: FabricServices, model: Model, signal: AbortSignal): Promise<string[]> {
  const { workspaceId, id } = model;
  const { value } = await services.powerBi.json(dataSources, {
    path: `groups/${workspaceId}/datasets/${id}/datasources`,
    signal,
  });
  const unbound = value.filter(
    ({ datasourceType, datasourceId }) => datasourceType?.toUpperCase() === "SQL" && !datasourceId,
  );
  if (unbound.length === 0) return [];

  const connections = (await services.list(connection, { path: "connections", signal })).filter(
    ({ connectivityType, connectionDetails }) =>
      BINDABLE.has(connectivityType) && connectionDetails.type.toUpperCase() === "SQL",
  );
  const unreached: string[] = [];
  for (const { connectionDetails: source } of unbound) {
    const path = `${source?.server};${source?.database}`;
    const matches = connections.filter(
      ({ connectionDetails }) => connectionDetails.path.toLowerCase() === path.toLowerCase(),
    );
    const [match] = matches;
    if (matches.length > 1) {
      const names = listed(matches.map((each) => each.displayName ?? each.id));
      const message = `The model reads ${path}, and several connections have that path: ${names}.`;
      throw new HeddleError({ code: "connection_ambiguous", message, help: "Bind one to the model in Fabric." });
    }
    if (!match) {
      unreached.push(path);
      continue;
    }
    const connectionBinding = {
      id: match.id,
      connectivityType: match.connectivityType,
      connectionDetails: { type: "SQL", path },
    };
    const bind = `workspaces/${workspaceId}/semanticModels/${id}/bindConnection`;
    await services.fabric.send({ method: "POST", path: bind, body: { connectionBinding }, repeatable: true, signal });
  }
  return unreached;
}
