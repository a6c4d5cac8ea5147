// Microsoft's three web services, and the conventions of Fabric's own: pages and long-running operations.
import { type ZodType, z } from "zod";
import { HeddleError } from "../../estate/problem";
import { durationText } from "../../estate/wording";
import { HttpClient, type HttpRequest } from "../../http/client";
import { poll } from "../../http/poll";
import { type HttpReply, jsonOf, parsedJson, retryAfterMs } from "../../http/reply";
import type { Patience } from "../../http/retry";

/** Gives a Microsoft Entra token for a scope. `renew` says that the service has refused the last one. */
export type TokenSource = (scope: string, renew: boolean) => Promise<string>;

export interface ServiceSettings {
  readonly urls: { readonly fabric: string; readonly powerBi: string; readonly oneLake: string };
  readonly patience?: Partial<Patience>;
  /** The longest wait between two looks at work that is under way. */
  readonly pollMs: number;
  readonly publicationTimeoutMs: number;
}

/** Only the process's own environment moves a service, so that no file in a project can draw a token away. */
export function serviceSettings(variables = process.env): ServiceSettings {
  return {
    urls: {
      fabric: variables.HEDDLE_FABRIC_URL ?? "https://api.fabric.microsoft.com/v1",
      powerBi: variables.HEDDLE_POWER_BI_URL ?? "https://api.powerbi.com/v1.0/myorg",
      oneLake: variables.HEDDLE_ONELAKE_URL ?? "https://onelake.dfs.fabric.microsoft.com",
    },
    pollMs: 5000,
    publicationTimeoutMs: 180_000,
  };
}

/** Editors are known to grant this scope, and Fabric accepts it as well as its own. */
const POWER_BI_SCOPE = "https://analysis.windows.net/powerbi/api/.default";
const STORAGE_SCOPE = "https://storage.azure.com/.default";
const OPERATION_TIMEOUT_MS = 20 * 60_000;

/** Fabric says `errorCode`. Power BI and OneLake say `code`, inside `error`. */
export const serviceError = z
  .object({ errorCode: z.string().nullish(), code: z.string().nullish(), message: z.string().nullish() })
  .transform(({ errorCode, code, message }) => [errorCode ?? code, message].filter(Boolean).join(": "));
const errorReply = z.union([z.object({ error: serviceError }).transform(({ error }) => error), serviceError]);
const continuation = z.object({ continuationToken: z.string().nullish() });
const operationState = z.object({ status: z.string(), error: serviceError.nullish() });

export class FabricServices {
  readonly fabric: HttpClient;
  readonly powerBi: HttpClient;
  readonly oneLake: HttpClient;
  readonly settings: ServiceSettings;

  constructor(tokens: TokenSource, settings = serviceSettings()) {
    const { urls, patience } = settings;
    const client = (url: string, scope: string, headers?: Record<string, string>): HttpClient =>
      new HttpClient({
        url,
        headers,
        patience,
        token: (renew) => tokens(scope, renew),
        explain: (body) => errorReply.safeParse(parsedJson(body)).data || undefined,
      });
    this.fabric = client(urls.fabric, POWER_BI_SCOPE);
    this.powerBi = client(urls.powerBi, POWER_BI_SCOPE);
    this.oneLake = client(urls.oneLake, STORAGE_SCOPE, { "x-ms-version": "2023-11-03" });
    this.settings = settings;
  }

  /** Every entry of a list. Pages are followed by token, as a `continuationUri` may name another host. */
  async list<Entry>(entry: ZodType<Entry>, request: HttpRequest, field = "value"): Promise<Entry[]> {
    const next = (page: HttpReply): HttpRequest | undefined => {
      const { continuationToken } = jsonOf(page, continuation);
      return continuationToken ? { ...request, query: { ...request.query, continuationToken } } : undefined;
    };
    const shape = z.object({ [field]: z.array(entry) });
    const pages: Entry[][] = [];
    for await (const page of this.fabric.pages(request, next)) pages.push(jsonOf(page, shape)[field] ?? []);
    return pages.flat();
  }

  /** The result of a call that may answer at once, or with an operation to follow. */
  async operation<Result>(result: ZodType<Result>, request: HttpRequest): Promise<Result> {
    const { signal } = request;
    const accepted = await this.fabric.send({ timeoutMs: OPERATION_TIMEOUT_MS, ...request });
    if (accepted.status !== 202) return jsonOf(accepted, result);
    // The operation is followed by its ID, as `Location` may name another host.
    const id = accepted.headers["x-ms-operation-id"] ?? accepted.headers.location?.split("/").at(-1) ?? "";
    const path = `operations/${encodeURIComponent(id)}`;
    const late = `${accepted.label}: operation ${id} did not end within ${durationText(OPERATION_TIMEOUT_MS)}.`;
    const deadline = { afterMs: OPERATION_TIMEOUT_MS, problem: () => ({ code: "timeout", message: late }) };
    await poll({ longestMs: this.settings.pollMs, deadline, signal }, async () => {
      const reply = await this.fabric.send({ path, signal });
      const { status, error } = jsonOf(reply, operationState);
      if (status === "Succeeded") return { done: true };
      if (!/^(Failed|Cancell?ed)$/.test(status)) return { waitMs: retryAfterMs(reply.headers["retry-after"]) };
      const message = `${accepted.label}: the operation ended as ${status}${error ? `: ${error}` : "."}`;
      throw new HeddleError({ code: "fabric_operation", message });
    });
    return this.fabric.json(result, { path: `${path}/result`, signal });
  }
}
