// The Delta log that Fabric publishes in OneLake for a Warehouse table.
import { posix } from "node:path";
import { unescape as percentDecoded } from "node:querystring";
import { z } from "zod";
import type { ObjectName } from "../../estate/identity";
import type { HttpClient, HttpRequest } from "../../http/client";
import { type HttpReply, hasStatus, jsonOf, parsedJson, textOf } from "../../http/reply";

export interface Commit {
  readonly name: string;
  /** To the second, as OneLake tells it. */
  readonly publishedAtMs: number;
}

const listing = z.object({ paths: z.array(z.object({ name: z.string(), lastModified: z.string() })) });
const file = z.object({ path: z.string().transform((path) => percentDecoded(path)) }).nullish();
const action = z.object({ add: file, remove: file });

export class DeltaLog {
  readonly #oneLake: HttpClient;
  readonly #workspaceId: string;
  readonly #directory: readonly string[];

  constructor(oneLake: HttpClient, workspaceId: string, warehouseId: string, { schema, object }: ObjectName) {
    this.#oneLake = oneLake;
    this.#workspaceId = workspaceId;
    this.#directory = [warehouseId, "Tables", schema, object, "_delta_log"];
  }

  /** Oldest first. A table that was never published has none. */
  async commits(signal: AbortSignal): Promise<Commit[]> {
    const query = { resource: "filesystem", recursive: "false", directory: this.#directory.join("/") };
    const first = { path: this.#workspaceId, query, signal };
    const next = ({ headers }: HttpReply): HttpRequest | undefined => {
      const continuation = headers["x-ms-continuation"];
      return continuation ? { ...first, query: { ...query, continuation } } : undefined;
    };
    const commits: Commit[] = [];
    try {
      for await (const page of this.#oneLake.pages(first, next)) {
        for (const { name, lastModified } of jsonOf(page, listing).paths) {
          if (/\/\d+\.json$/.test(name))
            commits.push({ name: posix.basename(name), publishedAtMs: Date.parse(lastModified) });
        }
      }
    } catch (error) {
      if (!hasStatus(error, 404)) throw error;
    }
    return commits.sort((left, right) => (left.name < right.name ? -1 : 1));
  }

  /** The data files that the commits add and leave in place, relative to the table. */
  async filesAddedBy(commits: readonly Commit[], signal: AbortSignal): Promise<string[]> {
    const live = new Set<string>();
    for (const { name } of commits) {
      const path = [this.#workspaceId, ...this.#directory, name].map(encodeURIComponent).join("/");
      const lines = textOf(await this.#oneLake.send({ path, signal })).split("\n");
      const actions = lines.filter((line) => line.trim()).map((line) => action.parse(parsedJson(line)));
      // A commit that changes a file's deletion vector removes the file and adds it again.
      for (const { remove } of actions) if (remove) live.delete(remove.path);
      for (const { add } of actions) if (add) live.add(add.path);
    }
    return [...live];
  }
}
