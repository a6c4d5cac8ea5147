import * as z from "zod/mini";
import { HeddleError } from "../../common/problem";
import { nearest } from "../../common/wording";
import type { FabricServices } from "./services";

const named = z.object({ id: z.guid(), displayName: z.string() });
const item = z.extend(named, { type: z.string() });
const warehouse = z.object({ properties: z.object({ connectionString: z.string() }) });
const sqlEndpoint = z.object({
  provisioningStatus: z.string(),
  id: z.nullish(z.guid()),
  connectionString: z.nullish(z.string()),
});
const lakehouse = z.object({ properties: z.object({ sqlEndpointProperties: z.nullish(sqlEndpoint) }) });

export type FabricItem = z.infer<typeof item>;
export type FabricItemType = "Warehouse" | "Lakehouse" | "Environment" | "SemanticModel";

/** Finds a workspace's items by name. Successful lookups are cached, so nodes share one request to Fabric. */
export class Workspace {
  readonly services: FabricServices;
  readonly name: string;
  private readonly answers = new Map<string, Promise<unknown>>();

  constructor(services: FabricServices, name: string) {
    this.services = services;
    this.name = name;
  }

  id(signal?: AbortSignal): Promise<string> {
    return this.once("id", async () => {
      const workspaces = await this.services.list(named, { path: "workspaces", signal });
      return findByName(workspaces, this.name, "workspace", "that this account can see").id;
    });
  }

  items(signal?: AbortSignal): Promise<readonly FabricItem[]> {
    return this.once("items", async () => this.services.list(item, { path: await this.path("items", signal), signal }));
  }

  async itemId(type: FabricItemType, name: string, signal?: AbortSignal): Promise<string> {
    const ofType = (await this.items(signal)).filter((each) => each.type === type);
    return findByName(ofType, name, type, `in workspace ${this.name}`).id;
  }

  /** The host to connect to over TDS. The database is the Warehouse's name. */
  warehouseHost(name: string, signal?: AbortSignal): Promise<string> {
    return this.once(`Warehouse/${name}`, async () => {
      const path = await this.path(`warehouses/${await this.itemId("Warehouse", name, signal)}`, signal);
      return (await this.services.fabric.json(warehouse, { path, signal })).properties.connectionString;
    });
  }

  /** A Lakehouse's SQL analytics endpoint, which is an item of its own. */
  sqlEndpoint(name: string, signal?: AbortSignal): Promise<{ readonly id: string; readonly host: string }> {
    return this.once(`Lakehouse/${name}`, async () => {
      const path = await this.path(`lakehouses/${await this.itemId("Lakehouse", name, signal)}`, signal);
      const found = (await this.services.fabric.json(lakehouse, { path, signal })).properties.sqlEndpointProperties;
      if (found?.id && found.connectionString) return { id: found.id, host: found.connectionString };
      const state = found?.provisioningStatus ?? "not started";
      const message = `Lakehouse/${name} has no SQL analytics endpoint (provisioning: ${state}).`;
      const problem = { code: "sql_endpoint_missing", message, help: "Open the Lakehouse in Fabric to see why." };
      throw new HeddleError(problem, { retryable: state === "InProgress" });
    });
  }

  /** A path of Fabric's REST interface, within this workspace. */
  async path(within: string, signal?: AbortSignal): Promise<string> {
    return `workspaces/${await this.id(signal)}/${within}`;
  }

  private once<Answer>(question: string, ask: () => Promise<Answer>): Promise<Answer> {
    const known = this.answers.get(question) as Promise<Answer> | undefined;
    if (known) return known;
    const answer = ask();
    this.answers.set(question, answer);
    answer.catch(() => this.answers.delete(question));
    return answer;
  }
}

function findByName<Named extends z.infer<typeof named>>(
  all: Named[],
  name: string,
  what: string,
  where: string,
): Named {
  const [found, twin] = all.filter(({ displayName }) => displayName === name);
  if (found && !twin) return found;
  if (twin) {
    const message = `There is more than one ${what} named "${name}" ${where}.`;
    throw new HeddleError({ code: "fabric_item_ambiguous", message, help: "Rename one of them in Fabric." });
  }
  const names = all.map(({ displayName }) => displayName);
  const suggestion = nearest(name, names);
  const help = suggestion
    ? `Did you mean "${suggestion}"?`
    : "Check the name, and the account and tenant signed in to.";
  const message = `There is no ${what} named "${name}" ${where}.`;
  throw new HeddleError({ code: "fabric_item_missing", message, help, suggestion });
}
