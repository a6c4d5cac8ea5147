// Fabric's REST interface, OneLake and Power BI on loopback. Paths, bodies and statuses follow Microsoft's published
// specifications (microsoft/fabric-rest-api-specs), and a request that they do not describe is refused.
import { createHash, randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync } from "node:fs";
import { delimiter, join } from "node:path";
import { onTestFinished } from "vitest";
import { SCOPES } from "../../../server/src/network/sign-in";
import { scratchDirectory } from "../files";
import { type Answer, type Received, serve } from "../http";
import { LivyStandIn, type Python, startInterpreter } from "../livy/stand-in";

/** The GUID of the workspace, or of an item such as `Lakehouse/Landing`. */
export function guidOf(name: string) {
  const hex = createHash("md5").update(name).digest("hex");
  return hex.replace(/(.{8})(.{4}).(.{3}).(.{3})(.{12})/, "$1-$2-4$3-8$4-$5");
}

export interface FabricOptions {
  /** The items of workspace Airline, such as `Warehouse/Ops`. */
  items: string[];
  warehouseHost?: string;
  /** The Python that Spark sessions run. */
  python?: Partial<Python>;
}

const refusal = (status: number, errorCode: string): Answer => ({ status, body: { errorCode, message: "Refused." } });
const hasOnly = (body: string, fields: string[]) => Object.keys(JSON.parse(body)).every((key) => fields.includes(key));

/** Two entries a page. The link names a host that no one may follow, as the real one's may name another. */
function page({ url }: Received, all: unknown[]): Answer {
  const from = Number(url.searchParams.get("continuationToken") ?? 0);
  const more = from + 2 < all.length && { continuationToken: `${from + 2}`, continuationUri: "elsewhere:next" };
  return { body: { value: all.slice(from, from + 2), ...more } };
}

export async function serveFabric({ items, warehouseHost = "nowhere", python = {} }: FabricOptions) {
  const oneLake = scratchDirectory();
  const workspaceId = guidOf("Airline");
  const workspace = {
    name: "Airline",
    id: workspaceId,
    items: Object.fromEntries(items.map((id) => [id, guidOf(id)])),
  };
  for (const item of items) mkdirSync(join(oneLake, workspaceId, guidOf(item)), { recursive: true });
  const paths = [import.meta.dirname, join(import.meta.dirname, "../livy"), python.env?.PYTHONPATH ?? []].flat();
  const env = {
    ...python.env,
    ONELAKE: oneLake,
    WORKSPACE: JSON.stringify(workspace),
    PYTHONPATH: paths.join(delimiter),
  };
  const prelude = join(import.meta.dirname, python.prelude ?? "session.py");
  const livy = new LivyStandIn("fabric", () => startInterpreter({ executable: "python3", ...python, prelude, env }));
  onTestFinished(() => livy.close());

  /** What a test may change. */
  const script = {
    libraries: ["weaverstack"],
    /** The tables in the reply to each endpoint refresh. */
    sync: (): object[] => [],
    /** How a model refresh ends, or `{ status: "Unknown" }` for one that does not. */
    refresh: { status: "Completed" } as object,
    dataSources: [] as object[],
    connections: [] as object[],
    /** Answers in the service's place. */
    intercept: (_: Received): Answer | undefined => undefined,
    accepts: (_scope: string, _token: string) => true,
  };
  /** Work that the services did, in order. */
  const events: string[] = [];
  const looks = new Map<string, number>();
  const isFirstLook = (id: string) => looks.set(id, (looks.get(id) ?? 0) + 1).get(id) === 1;
  const nameOf = (guid: string) => items.find((id) => [guidOf(id), guidOf(`${id}/endpoint`)].includes(guid));

  function fabric(request: Received, route: string): Answer | Promise<Answer> {
    const item = nameOf(request.url.pathname.split("/")[5]);
    if (route.includes("/livyapi/versions/2023-12-01/sessions") && item) return livy.answer(request);
    switch (route) {
      case "GET workspaces":
        return page(
          request,
          ["Finance", "Sandbox", "Airline"].map((name) => ({ id: guidOf(name), displayName: name })),
        );
      case "GET workspaces/*/items":
        return page(
          request,
          items.map((id) => ({ id: guidOf(id), type: id.split("/")[0], displayName: id.split("/")[1] })),
        );
      case "GET workspaces/*/warehouses/*":
        return { body: { properties: { connectionString: warehouseHost } } };
      case "GET workspaces/*/lakehouses/*": {
        const endpoint = {
          id: guidOf(`${item}/endpoint`),
          connectionString: warehouseHost,
          provisioningStatus: "Success",
        };
        return { body: { properties: { sqlEndpointProperties: endpoint } } };
      }
      case "GET workspaces/*/environments/*/libraries":
        if (request.url.search !== "?beta=false") break;
        return { body: { libraries: script.libraries.map((name) => ({ name, libraryType: "External" })) } };
      case "POST workspaces/*/sqlEndpoints/*/refreshMetadata": {
        if (!request.url.pathname.includes(guidOf(`${item}/endpoint`))) return refusal(404, "ItemNotFound");
        if (!hasOnly(request.body, ["timeout", "recreateTables"])) break;
        const id = randomUUID();
        return { status: 202, headers: { location: `elsewhere:${id}`, "x-ms-operation-id": id, "retry-after": "0" } };
      }
      case "GET operations/*":
        return { body: { status: isFirstLook(request.url.pathname) ? "Running" : "Succeeded", error: null } };
      case "GET operations/*/result":
        events.push("endpoint refreshed");
        return { body: { value: script.sync() } };
      case "GET connections":
        return page(request, script.connections);
      case "POST workspaces/*/semanticModels/*/bindConnection":
        events.push(`bound ${JSON.parse(request.body).connectionBinding.id}`);
        return {};
    }
    return refusal(400, "BadRequest");
  }

  function powerBi({ url, body }: Received, route: string): Answer {
    switch (route) {
      case "GET groups/*/datasets/*/datasources":
        return { body: { value: script.dataSources } };
      case "POST groups/*/datasets/*/refreshes": {
        if (!hasOnly(body, ["type", "commitMode", "retryCount", "timeout"])) break;
        events.push(`refreshing ${nameOf(url.pathname.split("/")[5])}`);
        const id = randomUUID();
        return { status: 202, headers: { location: `${url.href}/${id}`, "x-ms-request-id": id } };
      }
      case "GET groups/*/datasets/*/refreshes/*":
        if (isFirstLook(url.pathname))
          return { status: 202, body: { status: "Unknown", extendedStatus: "NotStarted" } };
        return { body: { startTime: "2027-01-02T03:04:05.6Z", endTime: "2027-01-02T03:04:09Z", ...script.refresh } };
      case "DELETE groups/*/datasets/*/refreshes/*":
        events.push("refresh cancelled");
        return {};
    }
    return { status: 400, body: { error: { code: "InvalidRequest", message: "Refused." } } };
  }

  function storage({ url, headers }: Received): Answer {
    const directory = url.searchParams.get("directory");
    const path = join(oneLake, decodeURIComponent(url.pathname.slice("/onelake".length)), directory ?? "");
    if (!headers["x-ms-version"]) return { status: 400, body: { error: { code: "MissingRequiredHeader" } } };
    if (!existsSync(path)) return { status: 404, body: { error: { code: "PathNotFound" } } };
    const modified = { "last-modified": statSync(path).mtime.toUTCString() };
    if (directory === null) return { headers: modified, body: readFileSync(path, "utf8") };
    const [name, next] = readdirSync(path).filter((each) => each >= (url.searchParams.get("continuation") ?? ""));
    const paths = name
      ? [{ name: `${directory}/${name}`, lastModified: statSync(join(path, name)).mtime.toUTCString() }]
      : [];
    return { headers: next ? { "x-ms-continuation": next } : {}, body: { paths } };
  }

  const { url, received } = await serve((request) => {
    const [, service, ...path] = request.url.pathname.replace(/[\da-f-]{36}/g, "*").split("/");
    const token = request.headers.authorization?.replace("Bearer ", "");
    const scope = service === "onelake" ? SCOPES.oneLake : SCOPES.powerBi;
    if (!token || !script.accepts(scope, token)) return refusal(401, "TokenExpired");
    const serves = { fabric, powerbi: powerBi, onelake: storage }[service];
    return script.intercept(request) ?? serves?.(request, `${request.method} ${path.join("/")}`) ?? { status: 404 };
  });

  return {
    script,
    events,
    received,
    livy,
    /** The directory that holds OneLake, and the one that holds an item. */
    oneLake,
    directoryOf: (item: string) => join(oneLake, workspaceId, guidOf(item)),
    /** The variables that point Heddle here. */
    env: {
      HEDDLE_FABRIC_URL: `${url}/fabric`,
      HEDDLE_POWER_BI_URL: `${url}/powerbi`,
      HEDDLE_ONELAKE_URL: `${url}/onelake`,
    },
  };
}

/** The rows, with the GUIDs that a build into the stand-in's workspace would have recorded. */
export function boundToFabric<Rows extends { installations: readonly { itemType: string; targetName: string }[] }>(
  rows: Rows,
): Rows {
  const installations = rows.installations.map((row) => ({
    ...row,
    workspaceGuid: guidOf("Airline"),
    targetItemGuid: guidOf(`${row.itemType}/${row.targetName}`),
  }));
  return { ...rows, installations };
}
